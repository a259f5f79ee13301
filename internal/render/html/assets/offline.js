// The entry point of a report that is one file.

import {embedded} from './embedded.js';
import {startReport} from './report.js';

startReport(embedded);
