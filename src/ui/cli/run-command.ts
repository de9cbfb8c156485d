import { BenchtopError, EXIT } from '../../engine/util/errors.js';
import { print, say } from './output/print.js';
import { parse } from './parse.js';
import { applyPreferences } from './preferences.js';
import { overrideWarnings } from './repeated-flags.js';

/** Runs a command line, and returns its exit code. */
export async function runCommand(argv: string[]): Promise<number> {
  try {
    const parsed = await parse(argv);
    if (typeof parsed === 'string') {
      print(parsed);
      return EXIT.ok;
    }
    const trouble = await applyPreferences();
    // `run` and `config` read the file again and fail on it, so they need no warning.
    if (trouble !== null && !['run', 'config'].includes(parsed.command.name)) say(`Warning: ${trouble}`);
    for (const warning of overrideWarnings(parsed.command, parsed.args, argv)) say(`Warning: ${warning}`);
    return await parsed.command.run(parsed.args);
  } catch (error) {
    if (!(error instanceof BenchtopError)) throw error;
    say(error.message);
    return error.exitCode;
  }
}
