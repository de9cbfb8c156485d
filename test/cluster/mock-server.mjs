// A chat server for the login host of a test cluster. It notes each request's sender and prompt in the file `requests`,
// and holds the replies to the senders that the file `hold` names.
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';

const EVENTS = [
  { choices: [{ delta: { content: 'a' }, finish_reason: null }] },
  { choices: [{ delta: { content: 'b' }, finish_reason: 'stop' }] },
  { choices: [], usage: { prompt_tokens: 3, completion_tokens: 2 } },
];
const isHeld = (node) => existsSync('hold') && readFileSync('hold', 'utf8').includes(node);

createServer(async (request, response) => {
  if (request.url === '/v1/models') return void response.end('{"data": [{"id": "mock"}]}');
  if (request.url !== '/v1/chat/completions') return void response.writeHead(404).end();
  const node = `n${request.socket.remoteAddress.split('.').at(-1)}`;
  const { messages } = JSON.parse(Buffer.concat(await request.toArray()).toString());
  appendFileSync('requests', `${node} ${messages.at(-1).content}\n`);
  while (isHeld(node)) await sleep(100);
  response.end(`${EVENTS.map((each) => `data: ${JSON.stringify(each)}\n\n`).join('')}data: [DONE]\n\n`);
}).listen(8000, 'login', () => console.log('listening'));
