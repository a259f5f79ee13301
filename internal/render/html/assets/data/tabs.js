// The tabs that Go wrote into the page.

export const DRAWN_TABS = ['timeline', 'flame', 'functions']; // the others hold finished tables

// An edition that brings the findings changes it.
export const firstTab = () => document.querySelector('main').dataset.start;

// Each has the id that the state uses, and the name that the address uses.
export const listTabs = () =>
  [...(document.querySelector('nav')?.querySelectorAll('button') ?? [])].map(button => {
    const id = button.dataset.tab;
    return {button, id, name: DRAWN_TABS.includes(id) ? id : button.textContent.toLowerCase()};
  });
