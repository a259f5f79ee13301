// The entry point of a report that is one file.

import {embedded} from '../data/embedded.js';
import {startReport} from './report.js';

startReport(embedded);
