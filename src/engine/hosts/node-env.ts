/** These variables say which GPUs may be used. */
export const GPU_VARIABLES = [
  'CUDA_VISIBLE_DEVICES',
  'ROCR_VISIBLE_DEVICES',
  'HIP_VISIBLE_DEVICES',
  'GPU_DEVICE_ORDINAL',
];

const OF_THE_LOGIN =
  /^(HOME|USER|LOGNAME|SHELL|HOSTNAME|DISPLAY|TMPDIR|PWD|OLDPWD|TMUX\w*|(SSH|XDG|DBUS|SLURMD?)_\w+)$/;

export function envWhere(
  isWanted: (name: string) => boolean,
  env: NodeJS.ProcessEnv = process.env,
): Record<string, string> {
  return Object.fromEntries(Object.entries(env).filter(([name]) => isWanted(name))) as Record<string, string>;
}

/** Leaves out the variables that describe one machine or one login, of which a node has its own. */
export function portableEnv(env: NodeJS.ProcessEnv): Record<string, string> {
  return envWhere((name) => !OF_THE_LOGIN.test(name) && !GPU_VARIABLES.includes(name), env);
}
