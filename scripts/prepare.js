// npm's prepare step. An install from git runs it more than once, and one build is enough.
import { buildIfStale } from './setup/project.js';

buildIfStale();
