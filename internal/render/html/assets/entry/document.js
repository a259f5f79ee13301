// The entry point of a page of tables alone.

import {sortTablesOnClick, startSorting} from '../panels/tables.js';
import {startTabs} from '../panels/tabs.js';

startTabs();
startSorting();
sortTablesOnClick();
