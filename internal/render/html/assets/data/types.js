// The shapes of what Go sends, and of what the modules pass to each other. Times are nanoseconds.

/**
 * The model is in the page, and all else comes from a data source. The offline file holds
 * one timeline, and gives that for any range. A server makes one for each.
 * @typedef {object} DataSource
 * @property {(from: number, to: number, signal?: AbortSignal) => Promise<Picture>} timeline
 * @property {Server} [server]
 */

/** @typedef {{timeline?: Timeline, columns: Uint8Array}} Picture Without a timeline, the model's goes with the columns. */

/**
 * What only a server can answer; see requests.go.
 * @typedef {object} Server
 * @property {(question: {calls: number[], marks: number[], text: string, backward: boolean, call: Hit}) => Promise<Hit>} find
 * @property {(call: Hit) => Promise<Piece[]>} path
 * @property {(route: string, bin: number, after: Request) => Promise<Request[]>} requests
 * @property {(site: number) => Promise<Excerpt>} source
 * @property {(hit: Hit) => Promise<Stamp>} stamp
 * @property {(hit: Hit, edition?: number) => Promise<Hit>} retime Gives a hit that has a stamp the times of an edition.
 */

/** @typedef {{process: number, goroutine: number, level?: number, start: number, end?: number, call?: boolean, mark?: boolean, wait?: boolean, request?: boolean, stamp?: Stamp}} Hit */
/** @typedef {{pid: number, ticks: number}} Stamp A start that lasts from edition to edition; see editions.go. */
/** @typedef {{line?: number, cpu?: number, samples?: number, wait?: number, idle?: number, bytes?: number}} Costs With callees. */
/** @typedef {{name: string, state: string, at?: string, ns: number, process: number, goroutine: number, start_ns: number, end_ns: number}} Piece */
/** @typedef {Hit & {duration: number, unfinished?: boolean}} Request This and the next are of routes.go. */
/** @typedef {{count: number, slowest: Request[]}} Bin */
/** @typedef {{key: string, root?: string, site?: number, line?: number, source?: string, hang?: Hang, memory?: HeapPoint[]}} Finding This and the next two are of findings.go. */
/** @typedef {{cycle: boolean, members: {goroutine: number, at: string, other?: number, otherAt?: string, ended?: boolean}[], behind?: string[]}} Hang */
/** @typedef {{time: number, bytes: number, here: number}} HeapPoint */
/** @typedef {{first?: number, lines?: string[], missing?: string, unchecked?: boolean}} Excerpt */
/** @typedef {{caller: number, other?: string, callee: number, calls: number, total: number, within: number}} Edge */
/** @typedef {{start: number, end: number, process: number, stopped: number}} Cycle */
/** @typedef {{start: number, end: number, paused?: boolean}} Gap */
/** @typedef {{wait: Hit, state: string}} WakeUp */

/**
 * This is the type pageModel of model.go.
 * @typedef {object} Model
 * @property {Site[]} sites
 * @property {number} functions How many of the sites are rows of the function table.
 * @property {number} traced
 * @property {number} calls
 * @property {Record<string, Record<string, number>>} inclusive
 * @property {number[][]} paths
 * @property {number[][]} [stacks]
 * @property {{name: string, total: number}[]} weights
 * @property {Edge[]} edges
 * @property {Hit[]} open
 * @property {{call: Hit, pieces: Piece[]}[]} criticalPaths
 * @property {{call: Hit, pieces: Piece[]}[]} [requestPaths]
 * @property {Finding[]} [findings]
 * @property {Record<string, Record<number, Bin>>} [routes]
 * @property {number} slowestKept
 * @property {Timeline} [timeline]
 * @property {{pid: number, program: string, hooked: boolean, threadClock: boolean, gaps?: Gap[]}[]} processes
 * @property {number} from
 * @property {number} to
 * @property {string} [arguments]
 * @property {boolean} [rooted]
 * @property {boolean} [fleeting]
 * @property {boolean} [draft]
 * @property {boolean} [partial]
 * @property {boolean} [live]
 */

/**
 * @typedef {'calls' | 'lost' | 'unfinished' | 'partial' | 'panicked' | 'samples' | 'allocs' | 'bytes' | 'total_ns' | 'self_ns' | 'min_ns' | 'max_ns' | 'avg_ns' | 'p50_ns' | 'p99_ns'} FigureKey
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
 * @property {boolean} [unlisted]
 * @property {boolean} [root]
 * @property {string} [idleMark]
 * @property {Record<string, number>} [states]
 * @property {number[][]} [slowest]
 * @property {Costs} [costs]
 * @property {Costs[]} [lines]
 * @property {boolean} [too_short]
 * @property {'counted' | 'off'} [throttled]
 * @property {number[]} [bins]
 * @property {{process: number, goroutine: number, start_ns: number, end_ns: number}} [longest]
 * @property {string} key What the state calls it, which no other site shares. This and the next are set by the script.
 * @property {string} [swatch] The colour of its category.
 */

/**
 * This and the next two are types of the package timeline.
 * @typedef {object} Timeline
 * @property {number} start
 * @property {number} end
 * @property {number} from
 * @property {number} to
 * @property {number} threshold
 * @property {boolean} [sampled]
 * @property {string[]} states
 * @property {{kept: number, of: number}} stops
 * @property {Group[]} groups
 * @property {number} whole
 * @property {{kept: number, of: number}} calls
 * @property {{kept: number, of: number}} messages
 * @property {{kept: number, of: number}} arrowEnds
 * @property {Codes} codes
 */

/**
 * @typedef {Record<'message' | 'send' | 'receive' | 'partialTrack' | 'sharedTrack' |
 *   'outcomeMask' | 'panicked' | 'goexited' | 'unfinished' | 'cut' | 'resumed' | 'outlined' | 'running' | 'allocs' | 'bytes', number>} Codes
 */

/**
 * @typedef {object} Group
 * @property {number} process
 * @property {{function: string, file?: string, line?: number, entry?: string, runs?: string, test?: string,
 *   asked_by?: {function: string, file?: string, line?: number}}} [origin]
 * @property {number} goroutines
 * @property {number} tracks
 * @property {number} rows
 * @property {number} from Its first track. This and the rest are set by the script.
 * @property {number} to The track after its last.
 * @property {number} eldest The track that begins first.
 * @property {number} [creator] The site that holds its go statement.
 * @property {number} headings 1 if it has a heading, and else 0.
 * @property {boolean} large
 * @property {boolean} open
 * @property {number} slot Its first slot.
 * @property {number} foldAt How many rows its tracks show until they are unfolded.
 * @property {number} listed How many of its tracks have slots.
 */

/**
 * A thing on the timeline is a call, a mark, a wait, a cycle of the collector, a preview with its shares, or the name in a slot (see view.js).
 * @typedef {object} Thing
 * @property {number} [call]
 * @property {number} [mark]
 * @property {number} [wait]
 * @property {Cycle} [cycle]
 * @property {number} [slot]
 * @property {Map<number, Share>} [shares] By the rank of their category.
 * @property {number} [start]
 * @property {number} [end]
 * @property {boolean} [merged]
 */

/** @typedef {{site: number, calls: number, time: number, estimated?: boolean}} Share */
/** @typedef {{track: number, level: number, start: number, end?: number}} Place */

export {};
