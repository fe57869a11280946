// The choice of view and theme.

import { byId } from "../dom.js";
import { announce, light, on, state, subject } from "../state.js";

document.title = `${subject.name} – Kiln`;
byId("name").textContent = subject.name.split("/").at(-1) ?? "";
byId("name").title = subject.name;

const tabs = [...byId("tabs").querySelectorAll("button")];
for (const tab of tabs) {
  tab.hidden = tab.dataset.tab === "speed" && !subject.can_time;
  tab.addEventListener("click", () => {
    state.tab = /** @type {Tab} */ (tab.dataset.tab);
    light([]);
    announce("tab");
  });
}
on(["tab"], () => {
  for (const tab of tabs) tab.ariaPressed = String(tab.dataset.tab === state.tab);
  for (const part of document.querySelectorAll("[data-for]")) {
    part.toggleAttribute("hidden", part.getAttribute("data-for") !== state.tab);
  }
});

const dark = matchMedia("(prefers-color-scheme: dark)");
dark.addEventListener("change", () => announce("theme"));
byId("theme").addEventListener("click", () => {
  const { style } = document.documentElement;
  style.colorScheme = (style.colorScheme ? style.colorScheme === "dark" : dark.matches) ? "light" : "dark";
  announce("theme");
});
