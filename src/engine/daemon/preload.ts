// The engine runs this before it loads anything else. Node ships its own modules compiled, but compiles them again while
// any V8 flag differs from its default. The main thread's heap has its size by now, so `YOUNG_HEAP` can be taken back.
import { setFlagsFromString } from 'node:v8';

setFlagsFromString('--max-semi-space-size=0');
