import fc from 'fast-check';
import { expect, test } from 'vitest';
import { findSecrets } from '../../../src/engine/plan/secrets.js';
import { shellWords } from '../../../src/engine/util/text.js';

const stored = (settings: Parameters<typeof findSecrets>[0]) => findSecrets(settings, {}).settings;
/** Each § stands for a secret. */
const withSecret = (text: string, secret: string) => text.replaceAll('§', () => secret);

const COMMANDS = [
  ['psql', 'postgres://me:§@db:5432/x'],
  ['run', '--db=redis://:§@db', '--dsn', 'me:§@tcp(db:3306)/x', '--proxy', 'me:§@proxy:3128'],
  ['git', 'clone', 'https://§@example.org/a.git', 'https://§:x-oauth-basic@example.org/a.git'],
  ['psql', 'host=db password=§ user=me', 'Server=db;Pwd=§;Uid=me'],
  ['curl', '-H', 'Authorization: §', '-HX-Api-Key: §', '--header=Cookie: §', 'http://h/?a=1&sig=§&b=2'],
  ['curl', '-u', 'me:§', '-ume:§', '--user=me:§', '-sSu', 'me:§', '-d', 'user=me&password=§'],
  ['run', '--config', '{"db": {"password": "§", "port": 1}, "apiKey":"§"}'],
  ['run', '--config={"inner": "{\\"token\\": \\"§\\"}"}', "{'secret': '§'}", '{password: §, user: me}'],
  ['run', '--db.password', '§', 'db.password=§', '--hf_token=§', '--db-pass', '§', '+trainer.api_key=§'],
  ['docker', 'run', '-e', 'PGPASSWORD=§', '--env=MYSQL_PWD=§', '-u', '1000:1000', '-p', '80:80', 'image'],
  ['srun', '--export=ALL,HF_TOKEN=§,A=1', 'true'],
  ['sshpass', '-p', '§', 'ssh', '-p', '22', 'host', 'API_KEY=§ ./run --fast'],
  ['run', '["serve", "--password", "§"]'],
  ['mysql', '-p§', 'db'],
  ['redis-cli', '-a', '§'],
  ['sh', '-c', 'export PGPASSWORD=§; psql -h db && wandb login § && run --api-key § | tee out'],
  [
    'bash',
    '-lc',
    `PGPASSWORD='§' psql\ncurl -H "Authorization: §" \\\n  -u me:§ -d '{"password": "§"}' "http://h?token=§" -o "x"`,
  ],
  ['sh', '-c', 'curl -d "{\\"password\\": \\"§\\"}"'],
  ['python', '-c', 'connect(user="me", password="§")\ntoken = \'§\''],
];

test.each(COMMANDS.map((words) => [words]))('only the secrets in %j are hidden', (words) => {
  for (const secret of ['Zq8vT3xW9mK2', 'x7Q']) {
    const command = words.map((word) => withSecret(word, secret));
    const hidden = words.map((word) => withSecret(word, '[redacted]'));
    const { settings, redact } = findSecrets({ command, launcher: command }, {});
    expect([settings.command, settings.launcher]).toEqual([hidden, hidden]);
    expect(`${command.map(redact)} ${redact(shellWords(command))}`).not.toContain(secret);
  }
});

test.each([
  'serve --max-tokens 5 --tokenizer x --max_new_token=9 --eos-token </s> --input-key text --no-auth model',
  'serve --password-file /run/pw --api-key-env KEY --use-auth-token true --token {token} --monkey 1 --pass 2 --sig 0.5',
  'run TOKENIZERS_PARALLELISM=false PWD=/home/me BYPASS=yes --num-key-value-heads 8 --keys a',
  'run ssh://git@example.org/a.git postgres://me@db/x http://h:8000/a@b http://127.0.0.1:{port}/a@b',
  'run image:tag@sha256:0123 llama3:8b me@host:22 --config {"max_tokens":5,"eos_token":"</s>","api_key":null}',
  'mkdir -p out -u me:staff --model org/sk-learn-a-rather-long-model-name-7b',
])('nothing in "%s" is hidden', (line) => {
  expect(stored({ command: line.split(' ') }).command).toEqual(line.split(' '));
});

test('a script may say where its secrets come from', () => {
  const script = `TOKEN=$(cat t); curl -H "Authorization: Bearer $TOKEN" --password "$1" "postgres://me:\${PW}@db"`;
  expect(stored({ command: ['sh', '-c', script] }).command?.[2]).toBe(script);
  expect(stored({ command: ['run', '--password', '$ECRET'] }).command?.[2]).toBe('[redacted]');
});

test('variables, headers and body fields are hidden by their names and by their values', () => {
  const names = ['PGPASSWORD', 'MYSQL_PWD', 'DB_PASS', 'SSHPASS', 'NGROK_AUTHTOKEN', 'API_KEY_2', 'DB_PASSWORD_PROD'];
  const given = (secret: string) => ({
    env: [...names.map((name) => `${name}=${secret}`), `DB=mysql://me:${secret}@db`, `ARGS=--fast --token ${secret}`],
    header: [`X-Db: mongodb://me:${secret}@db`, `Proxy-Authorization: ${secret}`],
    'extra-body': { a: [{ url: `amqp://me:${secret}@mq` }], api_keys: [secret], max_tokens: 5, stop: null },
  });
  expect(stored(given('p@ss,w0rd'))).toEqual(given('[redacted]'));
  expect(stored({ env: [`A=hf_${'aB3'.repeat(11)}`, 'B=s3://id:a/b+c@bucket'] }).env).toEqual([
    'A=[redacted]',
    'B=s3://id:[redacted]@bucket',
  ]);
});

test('a password of any characters is hidden whole, under any layers of shell quoting', () => {
  const forms = [
    (secret: string) => ['run', '--password', secret],
    (secret: string) => ['env', `PGPASSWORD=${secret}`, 'psql'],
    (secret: string) => ['curl', '-H', `Authorization: Basic ${secret}`],
    (secret: string) => ['curl', '-d', JSON.stringify({ password: secret, user: 'me' })],
  ];
  fc.assert(
    fc.property(fc.string(), fc.constantFrom(...forms), fc.nat(2), (middle, form, layers) => {
      let command = form(`Zq8${middle}vT3`);
      for (let layer = 0; layer < layers; layer++) command = ['sh', '-c', shellWords(command)];
      expect(stored({ command }).command?.join(' ')).not.toMatch(/Zq8|vT3/);
    }),
    { seed: 1, numRuns: 500 },
  );
});
