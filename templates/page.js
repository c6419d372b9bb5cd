// Filters the advisories, and builds only those that are on show. Each waits as escaped markup in a <noscript>.
"use strict";
(() => {
  const PAGE = 50;
  /** @type {(id: string) => HTMLElement} */
  const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
  const form = /** @type {HTMLFormElement} */ (byId("filters"));
  /** @type {(name: string) => HTMLInputElement} */
  const field = (name) => /** @type {HTMLInputElement} */ (form.elements.namedItem(name));
  const [shown, more] = [byId("shown"), byId("more")];
  const cards = Array.from(byId("cards").querySelectorAll("noscript"));
  let matching = cards;

  function showMore() {
    const next = matching.slice(shown.childElementCount, shown.childElementCount + PAGE);
    shown.insertAdjacentHTML("beforeend", next.map((card) => card.textContent).join(""));
    more.hidden = shown.childElementCount === matching.length;
  }

  /** @param {string} [cause] A row of "Where to start". */
  function filter(cause) {
    const [rule, folder, origin, text] = ["rule", "folder", "origin", "text"].map((name) => field(name).value);
    /** @type {(path: string) => boolean} */
    const isInFolder = (path) => (folder === "./" ? !path.includes("/") : path.startsWith(folder));
    matching = cards.filter(({ dataset: card }) =>
      (!rule || card.rule === rule) &&
      (!origin || card.origin === origin) &&
      (!cause || card.cause === cause) &&
      isInFolder(card.path ?? "") &&
      (card.path + " " + (card.kernel ?? "")).toLowerCase().includes(text.toLowerCase()));
    byId("count").textContent = matching.length + " of " + cards.length + (cause ? ", with one cause" : "");
    shown.replaceChildren();
    showMore();
  }

  /** @param {number} position */
  function focusCard(position) {
    if (position >= shown.childElementCount) showMore();
    const card = shown.children[position];
    card?.querySelector("summary")?.focus({ preventScroll: true });
    card?.scrollIntoView();
  }

  function clear() {
    for (const name of ["rule", "folder", "origin", "text"]) field(name).value = "";
  }

  form.addEventListener("input", () => filter());
  form.addEventListener("reset", () => {
    clear();
    filter();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    focusCard(0);
  });
  more.addEventListener("click", () => focusCard(shown.childElementCount));

  document.addEventListener("click", ({ target }) => {
    if (!(target instanceof HTMLButtonElement) || !(target.dataset.cause ?? target.dataset.folder)) return;
    clear();
    field("folder").value = target.dataset.folder ?? "";
    filter(target.dataset.cause);
    focusCard(0);
  });

  document.addEventListener("keydown", (event) => {
    const { target, key } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || !(target instanceof Element)) return;
    if (target.matches("input, select")) return;
    const position = Array.from(shown.children).findIndex((card) => card.contains(target));
    if (key === "j") focusCard(position + 1);
    else if (key === "k") focusCard(Math.max(position - 1, 0));
    else if (key === "/") field("text").focus();
    else return;
    event.preventDefault();
  });

  form.hidden = false;
  filter();
})();
