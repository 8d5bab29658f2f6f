// A unit's page shows one study at a time. The address names it, so a link can open any.
"use strict";

function showTab() {
  const tabs = [...document.querySelectorAll("a[data-tab]")];
  const chosen = tabs.find((tab) => tab.hash === location.hash) ?? tabs.find((tab) => tab.ariaCurrent === "true");
  for (const tab of tabs) {
    tab.ariaCurrent = tab === chosen;
    document.getElementById(tab.dataset.tab).hidden = tab !== chosen;
  }
}

addEventListener("hashchange", showTab);
showTab();
