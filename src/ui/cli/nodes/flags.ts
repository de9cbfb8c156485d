import { type Args, type Flag, switchFlag, textFlag } from '../command.js';

/** Returns the flags with which a command does its `verb` to other machines. */
export function nodeFlags(verb: string): Record<string, Flag> {
  return {
    hosts: textFlag('A,B', `${verb} these machines, through ssh`),
    slurm: switchFlag(`${verb} the nodes of the current Slurm allocation`),
  };
}

export function namesNodes({ flags }: Args): boolean {
  return flags.hosts !== undefined || flags.slurm === true;
}
