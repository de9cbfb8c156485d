import { endSpareEngine, startSpareEngine } from '../../engine/client/engine-process.js';
import { EXIT } from '../../engine/util/errors.js';

const argv = process.argv.slice(2);

// A reader that has gone, such as `head` or a closed terminal, is no failure.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);

try {
  process.cwd();
} catch {
  process.stderr.write('The current directory has been deleted. Change to another one.\n');
  process.exit(EXIT.usage);
}

// tmux asks every few seconds all day, and a shell at each Tab, so both are spared loading the parser.
if (argv.length === 2 && argv[0] === 'status' && argv[1] === '--tmux')
  process.exitCode = await (await import('./output/tmux-line.js')).printTmuxLine();
else if (argv[0] === '__complete') process.stdout.write((await import('./completion/answer.js')).answer(argv.slice(1)));
else if (startsSession()) {
  // The engine takes longer to load than the parser, so it starts first. Unless it gets a session, it ends with this process.
  startSpareEngine();
  await runCommand().finally(endSpareEngine);
} else await runCommand();

async function runCommand(): Promise<void> {
  process.exitCode = await (await import('./run-command.js')).runCommand(argv);
}

/** This is a guess from before the words are parsed. A wrong one costs only time. */
function startsSession(): boolean {
  const onlyPrints = argv.some((word) => ['--help', '-h', '--dry-run'].includes(word));
  return ['run', 'demo', 'continue'].includes(argv[0] ?? '') && !onlyPrints;
}
