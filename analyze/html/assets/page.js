// The tabs and the theme.

const page = {
  tab: document.querySelector('main').dataset.start,
  views: {}, // by tab: an object whose show() draws it
  darkScheme: matchMedia('(prefers-color-scheme: dark)'),

  get dark() {
    return (document.documentElement.dataset.theme ?? (this.darkScheme.matches ? 'dark' : 'light')) === 'dark';
  },

  open(tab) {
    this.tab = tab;
    for (const button of document.querySelectorAll('nav button')) {
      button.ariaSelected = button.dataset.tab === tab;
      byId(`${button.dataset.tab}-panel`).hidden = button.dataset.tab !== tab;
    }
    this.refresh();
  },

  refresh() {
    document.dispatchEvent(new Event('refresh'));
    this.views[this.tab]?.show();
  },
};

for (const button of document.querySelectorAll('nav button')) {
  button.onclick = () => page.open(button.dataset.tab);
}
byId('theme').onclick = () => {
  document.documentElement.dataset.theme = page.dark ? 'light' : 'dark';
  page.refresh();
};
page.darkScheme.onchange = () => page.refresh();
