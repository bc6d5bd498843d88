// A process that judges the runs whose ids it is sent.
import { judgeRun } from './trust-job.js';

process.on('message', async (id) => process.send(await judgeRun(id)));
