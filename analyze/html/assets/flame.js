// The flame graph: all calls added up by their chain of callers, outermost on top.

const FLAME_ROW = 22;

const flame = {
  start() {
    this.root = {children: [], depth: 0, total: 0};
    const nodes = [];
    for (const [parent, site, calls, total, self] of model.paths) {
      const above = nodes[parent] ?? this.root;
      nodes.push({above, site, calls, total, self, depth: above.depth + 1, children: []});
      above.children.push(nodes.at(-1));
    }
    for (const node of [this.root, ...nodes]) node.children.sort((a, b) => b.total - a.total);
    this.root.total = model.pathsTotal;
    this.focus = this.root;

    const graph = byId('flames');
    graph.onclick = ({target: {node}}) => {
      if (!node) return;
      this.focus = node;
      tooltip.hide();
      this.show();
    };
    graph.onpointermove = event => event.target.node?.above ? tooltip.show(event, this.describe(event.target.node)) : tooltip.hide();
    graph.onpointerleave = () => tooltip.hide();
    new ResizeObserver(() => { if (page.tab === 'flame') this.show(); }).observe(byId('flame-panel'));
  },

  describe({site, calls, total, self}) {
    const time = ns => `${formatDuration(ns)} (${formatShare(ns / (this.root.total || 1))})`;
    return describeSite(sites[site], {Total: time(total), Self: time(self), Calls: formatCount(calls)});
  },

  show() {
    const graph = byId('flames'), width = graph.clientWidth, scale = width / (this.focus.total || 1), boxes = new DocumentFragment();
    let depth = 0;
    const add = (node, left, wide, className) => {
      if (node.above && legend.rank[node.site] < 0) return;
      const site = sites[node.site], name = !site ? 'all calls' : wide < 7 * site.short.length ? site.bare ?? site.short : site.short;
      const box = element('div', {node, className}, wide > 28 && name, wide > 7 * name.length + 60 && element('span', {}, ` ${formatDuration(node.total)}`));
      box.style.cssText = `left:${left}px;top:${node.depth * FLAME_ROW}px;width:${Math.max(1, wide - 1)}px`;
      if (site) Object.assign(box.style, {background: legend.fill[node.site], color: legend.ink[node.site]});
      boxes.append(box);
      depth = Math.max(depth, node.depth);
    };
    const descend = (node, left, wide) => {
      add(node, left, wide, '');
      // At the deepest level, recursion can make the children add up to more than their parent.
      const squeeze = Math.min(1, node.total / node.children.reduce((sum, child) => sum + child.total, 1e-9));
      for (const child of node.children) {
        const span = child.total * squeeze * scale;
        if (span >= 1) descend(child, left, span);
        left += span;
      }
    };
    for (let node = this.focus.above; node; node = node.above) add(node, 0, width, 'above');
    descend(this.focus, 0, width);
    graph.style.height = `${(depth + 1) * FLAME_ROW}px`;
    graph.replaceChildren(boxes);
  },
};
