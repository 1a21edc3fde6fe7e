// The page reads without this. It adds the two buttons, the j and k keys, and opening what a link leads to.
"use strict";
const all = (selector) => [...document.querySelectorAll(selector)];
const root = document.documentElement;
const theme = document.getElementById("theme");
const unfold = document.getElementById("unfold");
const system = matchMedia("(prefers-color-scheme: dark)");
const isDark = () => (root.dataset.theme ? root.dataset.theme === "dark" : system.matches);
const showTheme = () => theme.setAttribute("aria-pressed", isDark());

theme.addEventListener("click", () => {
  root.dataset.theme = isDark() ? "light" : "dark";
  showTheme();
});
system.addEventListener("change", showTheme);

unfold.addEventListener("click", () => {
  const open = unfold.getAttribute("aria-pressed") !== "true";
  unfold.setAttribute("aria-pressed", open);
  for (const each of all("details")) each.open = open;
});

function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  if (!target) return;
  for (let each = target.closest("details"); each; each = each.parentElement.closest("details")) each.open = true;
  target.scrollIntoView();
  (target.matches("details") ? target.querySelector("summary") : target).focus({ preventScroll: true });
}

addEventListener("hashchange", () => reveal(location.hash));
// Following a link to where the address already points changes no hash.
addEventListener("click", (event) => {
  if (event.target.closest("a")?.getAttribute("href") === location.hash) {
    event.preventDefault();
    reveal(location.hash);
  }
});

addEventListener("keydown", (event) => {
  if (!["j", "k"].includes(event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
  const isOnward = event.key === "j";
  const way = isOnward ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  all("summary.step")
    .filter((each) => !each.parentElement.parentElement.closest("details:not([open])"))
    .filter((each) => document.activeElement.compareDocumentPosition(each) & way)
    .at(isOnward ? 0 : -1)
    ?.focus();
});

for (const each of all(".tools")) each.hidden = false;
showTheme();
reveal(location.hash);
