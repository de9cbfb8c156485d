#!/usr/bin/env node
// An engine on another machine starts its agent here with `benchtop __agent`.
await import(process.argv[2] === '__agent' ? '../dist/agent.js' : '../dist/cli.js');
