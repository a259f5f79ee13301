// The shapes of what Go sends, and of what the modules pass to each other. Times are nanoseconds.

/**
 * All that a report's page knows comes from a data source. The offline file holds
 * one timeline, and gives that for any range. A server can make one for each.
 * @typedef {object} DataSource
 * @property {() => Promise<Model>} model
 * @property {(from: number, to: number) => Promise<Uint8Array>} timeline Its columns, inflated. A to of 0 means the end.
 */

/**
 * This is the type model of model.go.
 * @typedef {object} Model
 * @property {Site[]} sites
 * @property {number} functions How many of the sites are rows of the function table.
 * @property {number} traced
 * @property {number} calls
 * @property {Record<string, Record<string, number>>} inclusive
 * @property {number[][]} paths
 * @property {number} pathsTotal
 * @property {Timeline} [timeline]
 * @property {{pid: number, program: string}[]} processes
 * @property {number} from
 * @property {number} to
 * @property {string} [arguments]
 */

/**
 * @typedef {'calls' | 'lost' | 'unfinished' | 'panicked' | 'samples' | 'total_ns' | 'self_ns' | 'min_ns' | 'max_ns' | 'avg_ns' | 'p50_ns' | 'p99_ns'} FigureKey
 * @typedef {Partial<Record<FigureKey, number>> & SiteFacts} Site
 */

/**
 * @typedef {object} SiteFacts
 * @property {string} name
 * @property {string} short
 * @property {string} [bare]
 * @property {string} project
 * @property {string} author
 * @property {string} [file]
 * @property {number} [line]
 * @property {string} [color]
 * @property {boolean} system
 * @property {boolean} [scope]
 * @property {boolean} [sampled]
 * @property {boolean} [too_short]
 * @property {number[]} [bins]
 * @property {{process: number, goroutine: number, start_ns: number, end_ns: number}} [longest]
 * @property {string} [swatch] This and the rest are set by the legend.
 * @property {boolean} [hidden]
 * @property {boolean} [unsearched]
 */

/**
 * This and the next two are types of the package timeline.
 * @typedef {object} Timeline
 * @property {number} start
 * @property {number} end
 * @property {Group[]} groups
 * @property {number} whole
 * @property {{kept: number, of: number}} calls
 * @property {{kept: number, of: number}} messages
 * @property {{kept: number, of: number}} arrowEnds
 * @property {Codes} codes
 */

/**
 * @typedef {Record<'message' | 'send' | 'receive' | 'partialLane' | 'sharedLane' |
 *   'outcomeMask' | 'panicked' | 'goexited' | 'unfinished' | 'cut' | 'resumed', number>} Codes
 */

/**
 * @typedef {object} Group
 * @property {number} process
 * @property {{function: string, file?: string, line?: number, entry?: string, runs?: string, test?: string,
 *   asked_by?: {function: string, file?: string, line?: number}}} [origin]
 * @property {number} goroutines
 * @property {number} lanes
 * @property {number} rows
 * @property {number} from Its first lane. This and the rest are set by the script.
 * @property {number} to The lane after its last.
 * @property {number} eldest The lane that begins first.
 * @property {number} [creator] The site that holds its go statement.
 * @property {number} headings 1 if it has a heading, and else 0.
 * @property {boolean} large
 * @property {boolean} open
 * @property {number} track Its first track.
 * @property {number} listed How many of its lanes have tracks.
 */

/**
 * A thing on the timeline is a call, a mark, a preview with its shares, or a track's name.
 * @typedef {object} Thing
 * @property {number} [call]
 * @property {number} [mark]
 * @property {number} [track]
 * @property {Map<number, Share>} [shares] By the rank of their category.
 * @property {number} [start]
 * @property {number} [end]
 * @property {boolean} [merged]
 */

/** @typedef {{site: number, calls: number, time: number, estimated?: boolean}} Share */
/** @typedef {{lane: number, level: number, start: number, end?: number}} Place */
/** @typedef {Node | string | false | undefined} Content */

export {};
