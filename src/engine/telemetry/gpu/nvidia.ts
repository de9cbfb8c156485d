import { messageOf } from '../../util/errors.js';
import { oneLine } from '../../util/text.js';
import { NvidiaDevice } from './nvidia-device.js';
import { Nvml, STATUS, STATUS_CAUSES } from './nvml.js';
import { type GpuSource, unknownDevice } from './source.js';

/** In a failure, `absent` means that there is no NVIDIA GPU, as opposed to a broken driver. */
export function openNvidia(): GpuSource | { reason: string; absent: boolean } {
  let nvml: Nvml;
  try {
    nvml = new Nvml();
  } catch (error) {
    const message = messageOf(error);
    // The loader's error has no code, so only its text shows that the library is missing.
    const absent = message.includes('No such file');
    return { absent, reason: absent ? 'no NVIDIA driver is installed' : `NVML did not load: ${oneLine(message)}` };
  }
  const found = Buffer.alloc(4);
  let status = nvml.call('nvmlInit_v2');
  if (status === STATUS.ok) status = nvml.call('nvmlDeviceGetCount_v2', found);
  const reason = STATUS_CAUSES[status] ?? `the NVIDIA driver answered with NVML error ${status}`;
  if (status !== STATUS.ok) return { absent: status === STATUS.driverNotLoaded, reason };
  const count = found.readUInt32LE();
  if (count === 0) return { absent: true, reason: 'the NVIDIA driver lists no GPU' };

  const version = Buffer.alloc(81);
  const hasVersion = nvml.succeeds('nvmlSystemGetDriverVersion', version, 80);
  const devices = Array.from({ length: count }, (_, id) => new NvidiaDevice(nvml, id));
  return {
    origin: { kind: 'nvidia', driver: hasVersion ? version.toString('latin1', 0, version.indexOf(0)) : null },
    count,
    devicePrefix: '/dev/nvidia',
    read: (id, depth) => devices[id]?.read(depth) ?? unknownDevice(id),
  };
}
