// The overview: filters on the heat table, and a map that mirrors it.
"use strict";

function startFilters(ranking, rows) {
  const form = ranking.querySelector("form");
  const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
  const apply = () => {
    const wanted = Object.fromEntries(new FormData(form));
    const watched = wanted.watched && watchlist.read();
    for (const [unit, row] of rows) {
      row.hidden = !(
        plain(`${row.cells[0].dataset.value} ${unit}`).includes(plain(wanted.find.trim())) &&
        ["region", "income"].every((key) => !wanted[key] || row.dataset[key] === wanted[key]) &&
        (!watched || watched.has(unit))
      );
    }
    const shown = [...rows.values()].filter((row) => !row.hidden);
    form.querySelector("output").value = `${shown.length} of ${rows.size}`;
    for (const place of document.querySelectorAll("[data-place]")) {
      place.classList.toggle("faded", rows.get(place.dataset.place).hidden);
    }
  };
  form.addEventListener("input", apply);
  form.addEventListener("submit", (event) => event.preventDefault());
  document.addEventListener("watchlist", apply);
}

function startMap(map, ranking, rows) {
  const column = () => 1 + Number(map.querySelector(":checked").value);
  const heading = () => ranking.querySelector("thead tr").cells[column()];
  const rowAt = ({ target }) => rows.get(target.dataset.place);
  const describe = (row) => {
    const reading = row ? `${row.cells[0].dataset.value}: ${row.cells[column()].textContent}. ` : "";
    map.querySelector(".readout").textContent = reading + heading().dataset.trust;
  };
  const paint = () => {
    for (const place of map.querySelectorAll("[data-place]")) {
      place.classList.remove("red", "yellow", "green", "crisis", "none");
      place.classList.add(rows.get(place.dataset.place).cells[column()].dataset.level);
    }
    describe();
  };
  map.addEventListener("change", paint);
  map.addEventListener("pointerover", (event) => describe(rowAt(event)));
  map.addEventListener("click", (event) => {
    const link = rowAt(event)?.querySelector("a");
    if (link) location.href = `${link.href}#${heading().dataset.slug}`;
  });
  addEventListener("pageshow", paint);
}

for (const ranking of document.querySelectorAll("#ranking")) {
  const rows = new Map([...ranking.querySelectorAll("[data-unit]")].map((row) => [row.dataset.unit, row]));
  startFilters(ranking, rows);
  for (const map of document.querySelectorAll(".map")) startMap(map, ranking, rows);
}
