// What the page calls sites, processes, groups and tracks.

import {formatDuration} from '../base/text.js';
import {codes, model, sites} from './model.js';
import {run} from './run.js';

/** @import {Gap, Group, Site} from './types.js' */

/** @param {Site} site */
export const siteLabel = site => site.short || `${site.project || 'no owner'}: messages`;

/** @param {string} name */
export const shortName = name => name.replace(/^[^( ]*\//, '');

/**
 * A short name without its package and pointer receiver, for where there is little room.
 * @param {string} name
 */
export const bareName = name => name.replace(/^[^. ]*\.(\(.*?\)\.)?/, '');

/** @param {Site} site */
export const ownerText = ({project, author}) => (author ? `${project} (${author})` : project);

/** @param {{process: number}} of */
export function processName({process}) {
  const {program, pid} = model.processes[process];
  return `${program} ${pid}`.trim();
}

/**
 * A goroutine's id says little without its process, if there are several.
 * @param {{process: number}} of
 */
export const ofProcess = of => (model.processes.length > 1 ? ` of ${processName(of)}` : '');

/**
 * Without hooks a log may only know that a goroutine runs a wrapper or a function literal. The group's first call then gives the name.
 * @param {Group} group
 */
export function groupName({origin, eldest, goroutines}) {
  if (!origin && goroutines === 1 && run.tracks.id[eldest] === 1) return 'main';
  if (origin?.test) return origin.test;
  if (origin?.runs) return shortName(origin.runs);
  if (origin?.entry && !/\.(func|gowrap)\d+(\.\d+)*$/.test(origin.entry)) return shortName(origin.entry);
  const {first, site} = run.calls,
    row = run.tracks.firstRow[eldest];
  if (first[row] < first[row + 1] && (origin || goroutines === 1)) return sites[site[first[row]]].short;
  return origin ? shortName(origin.entry || `from ${origin.function}`) : goroutines > 1 ? 'goroutines' : 'goroutine';
}

/** @param {number} track */
export const trackName = track =>
  run.tracks.kind[track] === codes.sharedTrack ? 'short calls, shared' : `goroutine ${run.tracks.id[track]}`;

/** @param {Gap} gap */
export const gapName = gap => (gap.paused ? 'Paused' : 'Not kept');

/** @param {Gap} gap */
export const gapTitle = gap => `${gapName(gap)} for ${formatDuration(gap.end - gap.start)}`;
