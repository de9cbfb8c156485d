import { realpathSync } from 'node:fs';
import { basename, join } from 'node:path';
import { divided, mebibytes } from '../../util/nullable-math.js';
import { listFolder, orNull, readNumber, readText, systemPath } from '../../util/system-files.js';
import { oneLine } from '../../util/text.js';
import { type DeviceProcess, type GpuDevice, type GpuSource, type ReadDepth, unknownDevice } from './source.js';

const AMD_VENDOR = '0x1002';
const DRM = '/sys/class/drm';
const KFD = '/sys/class/kfd/kfd';

interface AmdDevice {
  folder: string;
  kfdId: number | null;
}

export function openAmd(): GpuSource | null {
  const computing = computeDevices();
  const devices = computing.length > 0 ? computing : displayDevicesInBusOrder();
  if (devices.length === 0) return null;
  return {
    origin: { kind: 'amd' },
    count: devices.length,
    devicePrefix: '/dev/kfd',
    read: (id, depth) => (devices[id] ? readDevice(id, devices[id], depth) : unknownDevice(id)),
  };
}

/** ROCR_VISIBLE_DEVICES counts in the order of the compute driver's nodes, which may differ from bus order. */
function computeDevices(): AmdDevice[] {
  const nodes = systemPath(`${KFD}/topology/nodes`);
  return (listFolder(nodes) ?? [])
    .sort((a, b) => Number(a) - Number(b))
    .flatMap((node) => {
      // A CPU's node has no render device, and the node of a GPU that is denied to us is unreadable.
      const minor = /^drm_render_minor ([1-9]\d*)$/m.exec(readText(join(nodes, node, 'properties')) ?? '')?.[1];
      if (minor === undefined) return [];
      return { folder: systemPath(`${DRM}/renderD${minor}/device`), kfdId: readNumber(join(nodes, node, 'gpu_id')) };
    });
}

function displayDevicesInBusOrder(): AmdDevice[] {
  return (listFolder(systemPath(DRM)) ?? [])
    .filter((name) => /^card\d+$/.test(name))
    .flatMap((name) => orNull(() => realpathSync(systemPath(`${DRM}/${name}/device`))) ?? [])
    .filter((folder) => readText(join(folder, 'vendor')) === AMD_VENDOR)
    .sort((a, b) => Number(basename(a) > basename(b)) - Number(basename(a) < basename(b)))
    .map((folder) => ({ folder, kfdId: null }));
}

function readDevice(id: number, { folder, kfdId }: AmdDevice, depth: ReadDepth): GpuDevice {
  const [monitor] = listFolder(join(folder, 'hwmon')) ?? [];
  const sensor = (name: string, divisor: number): number | null =>
    monitor === undefined ? null : divided(readNumber(join(folder, 'hwmon', monitor, name)), divisor);
  const device: GpuDevice = {
    ...unknownDevice(id),
    utilPercent: readNumber(join(folder, 'gpu_busy_percent')),
    memoryUsedMb: mebibytes(readNumber(join(folder, 'mem_info_vram_used'))),
    memoryTotalMb: mebibytes(readNumber(join(folder, 'mem_info_vram_total'))),
    powerW: sensor('power1_average', 1e6) ?? sensor('power1_input', 1e6),
    processes: kfdId === null || depth === 'load' ? null : readProcesses(kfdId),
  };
  if (depth !== 'full') return device;
  const serial = readText(join(folder, 'unique_id'));
  return {
    ...device,
    name: oneLine(readText(join(folder, 'product_name')) ?? '') || 'AMD GPU',
    uuid: serial ? `GPU-${oneLine(serial)}` : null,
    powerLimitW: sensor('power1_cap', 1e6),
    // The MI300 has only the second sensor, at the junction.
    temperatureC: sensor('temp1_input', 1000) ?? sensor('temp2_input', 1000),
    smClockMhz: sensor('freq1_input', 1e6),
    memoryClockMhz: sensor('freq2_input', 1e6),
  };
}

/** A process has a file for every GPU, even for those on which it holds nothing. */
function readProcesses(kfdId: number): DeviceProcess[] | null {
  const folder = systemPath(`${KFD}/proc`);
  return (
    listFolder(folder)?.flatMap((name) => {
      const bytes = /^\d+$/.test(name) ? readNumber(join(folder, name, `vram_${kfdId}`)) : null;
      return bytes ? { pid: Number(name), memoryMb: mebibytes(bytes) } : [];
    }) ?? null
  );
}
