// A stand-in for libnvidia-ml.so.1. Every call reads its answer from the file that NVML_STAND_IN_SCRIPT names,
// whose lines are "key value". nvml.ts writes that file.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { OK = 0, INVALID_ARGUMENT = 2, NOT_SUPPORTED = 3, INSUFFICIENT_SIZE = 7, GPU_LOST = 15, VERSION_MISMATCH = 25 };
enum { TEMPERATURE_GPU = 0, CLOCK_SM = 1, CLOCK_MEM = 2 };

typedef unsigned long long u64;
typedef struct { unsigned index, memory_reads; } Device;
typedef struct { unsigned gpu, memory; } Utilization;
typedef struct { u64 total, free, used; } Memory;
typedef struct { unsigned version; u64 total, reserved, free, used; } MemoryV2;
typedef struct {
  unsigned pid;
  u64 memory;
  unsigned gpu_instance, compute_instance;
#ifdef DRIVER_535
  u64 protected_memory;
#endif
} Process;

static const u64 MIB = 1 << 20, RESERVED_MB = 500;
static Device devices[16];
static char value[4096];
static char script[1 << 17] = "\n";

// Once for each call, so that its answer comes from one version of the script.
static void load(void) {
  FILE *file = fopen(getenv("NVML_STAND_IN_SCRIPT"), "r");
  script[1 + (file ? fread(script + 1, 1, sizeof script - 2, file) : 0)] = 0;
  if (file) fclose(file);
}

// Leaves the key's value in `value`. Without a device, the key is the driver's.
static int find(const Device *device, const char *key) {
  char prefix[64];
  if (device) snprintf(prefix, sizeof prefix, "\n%u.%s ", device->index, key);
  else snprintf(prefix, sizeof prefix, "\n%s ", key);
  const char *found = strstr(script, prefix);
  if (!found) return 0;
  found += strlen(prefix);
  snprintf(value, sizeof value, "%.*s", (int)strcspn(found, "\n"), found);
  return 1;
}

static u64 number(const Device *device, const char *key) { return find(device, key) ? strtoull(value, NULL, 10) : 0; }

static void note(const char *event) {
  FILE *events = fopen(getenv("NVML_STAND_IN_EVENTS"), "a");
  if (!events) return;
  fprintf(events, "%s %d\n", event, getpid());
  fclose(events);
}

static void hang(void) {
  note("hang");
  for (;;) pause();
}

// Begins a call.
static void misbehave(const Device *device) {
  load();
  if (!find(NULL, "fault") && !(device && find(device, "fault"))) return;
  if (strcmp(value, "hang") == 0) hang();
  note("crash");
  prctl(PR_SET_DUMPABLE, 0);  // No core file.
  signal(SIGSEGV, SIG_DFL);
  raise(SIGSEGV);
}

static int field(const Device *device, const char *key) {
  misbehave(device);
  if (find(device, "lost")) return GPU_LOST;
  return find(device, key) ? OK : NOT_SUPPORTED;
}

static int text(const Device *device, const char *key, char *out, unsigned size) {
  int status = field(device, key);
  if (status == OK) snprintf(out, size, "%s", value);
  return status;
}

// A list gives one value to each read, and its last from then on. The key must just have been found.
static double nth(unsigned index) {
  char *rest = value;
  double result = strtod(rest, &rest);
  while (index-- > 0 && *rest) result = strtod(rest, &rest);
  return result;
}

static int wide(const Device *device, const char *key, unsigned scale, u64 *out) {
  int status = field(device, key);
  if (status == OK) *out = nth(device->memory_reads) * scale + 0.5;
  return status;
}

static int narrow(const Device *device, const char *key, unsigned scale, unsigned *out) {
  u64 result;
  int status = wide(device, key, scale, &result);
  if (status == OK) *out = result;
  return status;
}

// The key lists the numbers of the card's process records.
static int processes(const Device *device, const char *key, unsigned *count, Process *out) {
  int status = field(device, key);
  if (status != OK) return status;
  char list[sizeof value], name[32];
  strcpy(list, value);
  unsigned found = 0, room = *count;
  for (char *rest = list; *rest; found++) {
    unsigned record = strtoul(rest, &rest, 10);
    if (found >= room) continue;
    snprintf(name, sizeof name, "%u.pid", record);
    out[found] = (Process){.pid = number(device, name), .gpu_instance = -1, .compute_instance = -1};
    snprintf(name, sizeof name, "%u.memoryMb", record);
    out[found].memory = find(device, name) ? (u64)(nth(device->memory_reads) * MIB) : -1ULL;
  }
  *count = found;
  return found > room ? INSUFFICIENT_SIZE : OK;
}

int nvmlInit_v2(void) {
  note("init");
  misbehave(NULL);
  return number(NULL, "initStatus");
}

int nvmlSystemGetDriverVersion(char *out, unsigned size) {
  snprintf(out, size, "0.0-stand-in");
  return OK;
}

int nvmlDeviceGetCount_v2(unsigned *count) {
  *count = number(NULL, "count");
  return OK;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, Device **device) {
  load();
  devices[index].index = index;
  if (find(&devices[index], "lost")) return GPU_LOST;
  *device = &devices[index];
  return OK;
}

int nvmlDeviceGetName(Device *device, char *out, unsigned size) { return text(device, "name", out, size); }
int nvmlDeviceGetUUID(Device *device, char *out, unsigned size) { return text(device, "uuid", out, size); }

int nvmlDeviceGetUtilizationRates(Device *device, Utilization *out) {
  int status = narrow(device, "util", 1, &out->gpu);
  out->memory = 7;
  if (find(device, "hangAfterReads") && device->memory_reads >= number(device, "hangAfterReads")) hang();
  return status;
}

int nvmlDeviceGetMemoryInfo(Device *device, Memory *out) {
  int status = field(device, "usedMb");
  if (status != OK) return status;
  out->used = (nth(device->memory_reads++) + RESERVED_MB) * MIB;
  out->total = number(device, "totalMb") * MIB;
  out->free = out->total - out->used;
  return OK;
}

int nvmlDeviceGetPowerUsage(Device *device, unsigned *out) { return narrow(device, "powerW", 1000, out); }
int nvmlDeviceGetEnforcedPowerLimit(Device *device, unsigned *out) { return narrow(device, "powerLimitW", 1000, out); }
int nvmlDeviceGetTotalEnergyConsumption(Device *device, u64 *out) { return wide(device, "energyJ", 1000, out); }
int nvmlDeviceGetCurrentClocksThrottleReasons(Device *device, u64 *out) { return wide(device, "throttle", 1, out); }

int nvmlDeviceGetTemperature(Device *device, unsigned sensor, unsigned *out) {
  return sensor == TEMPERATURE_GPU ? narrow(device, "temperatureC", 1, out) : INVALID_ARGUMENT;
}

int nvmlDeviceGetClockInfo(Device *device, unsigned clock, unsigned *out) {
  if (clock != CLOCK_SM && clock != CLOCK_MEM) return NOT_SUPPORTED;
  return narrow(device, clock == CLOCK_SM ? "smClockMhz" : "memoryClockMhz", 1, out);
}

int nvmlDeviceGetComputeRunningProcesses_v2(Device *device, unsigned *count, Process *out) {
  return processes(device, "compute", count, out);
}

int nvmlDeviceGetGraphicsRunningProcesses_v2(Device *device, unsigned *count, Process *out) {
  return processes(device, "graphics", count, out);
}

int nvmlDeviceGetMPSComputeRunningProcesses_v2(Device *device, unsigned *count, Process *out) {
  return processes(device, "mps", count, out);
}

#ifndef DRIVER_470
int nvmlDeviceGetMemoryInfo_v2(Device *device, MemoryV2 *out) {
  if (out->version != (sizeof *out | 2 << 24)) return VERSION_MISMATCH;
  Memory old;
  int status = nvmlDeviceGetMemoryInfo(device, &old);
  if (status == OK) *out = (MemoryV2){out->version, old.total, RESERVED_MB * MIB, old.free, old.used - RESERVED_MB * MIB};
  return status;
}

int nvmlDeviceGetComputeRunningProcesses_v3(Device *device, unsigned *count, Process *out) {
  return processes(device, "compute", count, out);
}

int nvmlDeviceGetGraphicsRunningProcesses_v3(Device *device, unsigned *count, Process *out) {
  return processes(device, "graphics", count, out);
}

int nvmlDeviceGetMPSComputeRunningProcesses_v3(Device *device, unsigned *count, Process *out) {
  return processes(device, "mps", count, out);
}

int nvmlDeviceGetCurrentClocksEventReasons(Device *device, u64 *out) { return wide(device, "throttle", 1, out); }

// Which of these two a driver exports tells the width of its process records.
int nvmlDeviceGetConfComputeMemSizeInfo(void) { return NOT_SUPPORTED; }
#ifndef DRIVER_535
int nvmlDeviceGetRunningProcessDetailList(void) { return NOT_SUPPORTED; }
#endif
#endif
