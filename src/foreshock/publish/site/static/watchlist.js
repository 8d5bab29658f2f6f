// The reader's watchlist, kept in the browser.
"use strict";

const watchlist = {
  key: "foreshock.watchlist",
  read() {
    return new Set(JSON.parse(localStorage.getItem(this.key)));
  },
  toggle(unit) {
    const units = this.read();
    if (!units.delete(unit)) units.add(unit);
    localStorage.setItem(this.key, JSON.stringify([...units]));
    this.show();
  },
  show() {
    const units = this.read();
    for (const star of document.querySelectorAll("[data-watch]")) star.ariaPressed = units.has(star.dataset.watch);
    document.dispatchEvent(new Event("watchlist"));
  },
};

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-watch]")) watchlist.toggle(target.dataset.watch);
});
addEventListener("pageshow", () => watchlist.show());
