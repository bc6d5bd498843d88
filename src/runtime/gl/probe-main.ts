// Run by probe.ts. Prints the renderer's name and exits with 0, or prints why there is none.
import { messageOf } from '../../errors.js';
import { openGlContext } from './context.js';

try {
  const context = await openGlContext();
  await context.close();
  console.log(context.renderer);
} catch (error) {
  console.log(messageOf(error));
  process.exitCode = 1;
}
