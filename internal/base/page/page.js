// The page reads without this script, which only adds the controls.
const all = (selector) => document.querySelectorAll(selector);

function control(id, event, act) {
  const element = document.getElementById(id);
  if (!element) return;
  element.hidden = false;
  element.addEventListener(event, () => act(element));
}

control("unfold", "click", () => all("details").forEach((diff) => (diff.open = true)));
control("fold", "click", () => all("details").forEach((diff) => (diff.open = false)));
control("filter", "input", (filter) => {
  const wanted = filter.value.trim().toLowerCase();
  all("[data-app]").forEach((part) => (part.hidden = !part.dataset.app.toLowerCase().includes(wanted)));
});
