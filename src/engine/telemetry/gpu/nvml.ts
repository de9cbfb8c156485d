import koffi from 'koffi';

export const STATUS = {
  ok: 0,
  notSupported: 3,
  insufficientSize: 7,
  driverNotLoaded: 9,
  functionNotFound: 13,
} as const;

export type Argument = number | bigint | Buffer;

const DEVICE_QUERY = ['void *', 'void *'];
const DEVICE_TEXT = ['void *', 'void *', 'uint'];
const DEVICE_SENSOR = ['void *', 'uint', 'void *'];
const DEVICE_LIST = ['void *', 'void *', 'void *'];

const PARAMETERS = {
  nvmlInit_v2: [],
  nvmlSystemGetDriverVersion: ['void *', 'uint'],
  nvmlDeviceGetCount_v2: ['void *'],
  nvmlDeviceGetHandleByIndex_v2: ['uint', 'void *'],
  nvmlDeviceGetName: DEVICE_TEXT,
  nvmlDeviceGetUUID: DEVICE_TEXT,
  nvmlDeviceGetUtilizationRates: DEVICE_QUERY,
  nvmlDeviceGetMemoryInfo_v2: DEVICE_QUERY,
  nvmlDeviceGetMemoryInfo: DEVICE_QUERY,
  nvmlDeviceGetPowerUsage: DEVICE_QUERY,
  nvmlDeviceGetEnforcedPowerLimit: DEVICE_QUERY,
  nvmlDeviceGetTotalEnergyConsumption: DEVICE_QUERY,
  nvmlDeviceGetTemperature: DEVICE_SENSOR,
  nvmlDeviceGetClockInfo: DEVICE_SENSOR,
  nvmlDeviceGetCurrentClocksEventReasons: DEVICE_QUERY,
  nvmlDeviceGetCurrentClocksThrottleReasons: DEVICE_QUERY,
  nvmlDeviceGetGraphicsRunningProcesses_v3: DEVICE_LIST,
  nvmlDeviceGetGraphicsRunningProcesses_v2: DEVICE_LIST,
  nvmlDeviceGetComputeRunningProcesses_v3: DEVICE_LIST,
  nvmlDeviceGetComputeRunningProcesses_v2: DEVICE_LIST,
  nvmlDeviceGetMPSComputeRunningProcesses_v3: DEVICE_LIST,
  nvmlDeviceGetMPSComputeRunningProcesses_v2: DEVICE_LIST,
} satisfies Record<string, string[]>;

export type NvmlFunction = keyof typeof PARAMETERS;

type Bound = (...args: Argument[]) => number;

/** Binds NVIDIA's management library. A function that the driver lacks returns `functionNotFound`. */
export class Nvml {
  // The bare name lets the loader's search path apply. Loading throws if the library is missing.
  private readonly library = koffi.load('libnvidia-ml.so.1');
  private readonly bound = new Map<NvmlFunction, Bound>();

  call(name: NvmlFunction, ...args: Argument[]): number {
    let bound = this.bound.get(name);
    if (!bound) {
      bound = this.exports(name) ? this.library.func(name, 'int', PARAMETERS[name]) : () => STATUS.functionNotFound;
      this.bound.set(name, bound);
    }
    return bound(...args);
  }

  succeeds(name: NvmlFunction, ...args: Argument[]): boolean {
    return this.call(name, ...args) === STATUS.ok;
  }

  exports(name: string): boolean {
    try {
      this.library.symbol(name);
      return true;
    } catch {
      return false;
    }
  }
}

export const STATUS_CAUSES: Record<number, string> = {
  4: 'this user may not read the GPUs',
  9: 'the NVIDIA driver is not loaded',
  13: 'the NVIDIA driver is too old',
  15: 'the NVIDIA driver has lost a GPU',
  18: 'the NVIDIA driver and its library differ in version, which a reboot usually fixes',
};
