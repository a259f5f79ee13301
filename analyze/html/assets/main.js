// Starting a report's page. The promise ready is kept once it is first drawn.

async function main() {
  const drawn = {timeline, flame, functions};
  if (model.timeline) run.load(unpack(await inflate(byId('events').textContent)));
  for (const [tab, each] of Object.entries(drawn)) {
    if (!byId(`${tab}-panel`)) continue;
    byId(`${tab}-panel`).append(byId(`${tab}-parts`).content);
    page.views[tab] = each;
    each.start();
  }
  if (model.timeline) for (const part of [legend, search, controls]) part.start();
  document.addEventListener('refresh', () => {
    theme.read();
    legend.paint();
    tooltip.hide();
    document.body.dataset.tab = page.tab;
    if (!model.timeline) return;
    byId('toolbar').hidden = page.tab !== 'timeline' && page.tab !== 'flame';
    byId('side').hidden = byId('toolbar').hidden || byId('toggle-legend').ariaPressed === 'false';
  });
  page.open(page.tab);
}

globalThis.ready = main().catch(error => {
  document.querySelector('main').replaceChildren(element('p', {className: 'failure'},
    `This page cannot be shown. The file may be cut short, or the browser too old. (${error.message})`));
});
