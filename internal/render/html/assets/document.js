// The entry point of a page of tables alone.

import {page} from './page.js';
import {sortTablesOnClick} from './tables.js';

page.start();
sortTablesOnClick();
