
const saved = JSON.parse(document.getElementById("status").textContent);
const askEvery = 3000, patience = 15000;

// latest is the last status, indexed. clockOffset turns this machine's time into the server's.
let latest = null, latestTag = null, clockOffset = 0, lost = false, openApp;
const pasts = new Map();

// index groups the Applications by app. While the server is lost, none of them counts as healthy.
function index(status) {
  const ways = new Map(status.apps.map((way) => [way.file, way]));
  const apps = [...Map.groupBy(status.applications, (cell) => cell.file ?? cell.app)].map(([key, cells]) => {
    const way = ways.get(key);
    const titles = new Map(way?.stages.flatMap((stage) => stage.releases.map(({ id, title }) => [id, title])));
    const all = cells.map((cell) => ({
      ...cell, ...(lost && cell.state === "healthy" && { state: "unknown", reason: "it was healthy by a view that is out of date" }),
      words: [cell.name, cell.app, cell.cluster, cell.team, cell.version, cell.release, titles.get(cell.release)].join(" ").toLowerCase(),
    }));
    return { key, name: cells[0].app, way, titles, all };
  });
  const counts = {};
  for (const app of apps) for (const { state } of app.all) counts[state] = (counts[state] ?? 0) + 1;
  const distinct = (items, key) => [...new Set(items.map((item) => item[key]).filter(Boolean))];
  return { status, apps, counts, teams: distinct(status.applications, "team").sort(), stages: distinct(status.clusters, "stage") };
}

function render() {
  const page = document.getElementById("page"), choice = chosen();
  if (!latest) return page.replaceChildren(lost ? "This page's server does not answer." : "Reading…");
  const readAt = Date.parse(latest.status.readAt), now = saved ? readAt : Date.now() + clockOffset;
  const model = { ...latest, lost, now, age: Math.max(0, now - readAt) / 1000, isSaved: Boolean(saved),
    inStage: (stage) => !choice.stage || stage === choice.stage };
  const app = model.apps.find(({ key }) => key === choice.app);
  morph(page, h("div", { id: "page" }, choice.app ? appPage(model, app, choice, pasts.get(choice.app)) : overview(model, choice)));
  for (const control of page.querySelectorAll("[name]")) {
    const value = choice[control.name] ?? "";
    if (control.value !== value) control.value = value;
  }
  const unwell = Object.keys(states).filter((state) => model.counts[state]).map((state) => `${model.counts[state]} ${state}`)[0];
  document.title = [app?.name ?? unwell, "argocd-fanout"].filter(Boolean).join(" · ");
}

async function ask(path) {
  // A URL with a password in it cannot be the base of a request.
  const response = await fetch(new URL(path, location.origin + location.pathname), { signal: AbortSignal.timeout(patience) });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

async function readPast() {
  const file = chosen().app;
  if (saved || !file) return;
  try {
    pasts.set(file, await (await ask("history.json?" + new URLSearchParams({ file }))).json());
  } catch (error) {
    if (!pasts.get(file)?.releases) pasts.set(file, { error: error.message });
  }
  render();
}

async function follow() {
  try {
    const response = await ask("status.json"), tag = response.headers.get("ETag");
    clockOffset = Date.parse(response.headers.get("Date")) - Date.now() || 0;
    if (lost || !tag || tag !== latestTag) {
      const status = await response.json();
      [lost, latestTag] = [false, tag];
      latest = index(status);
      readPast();
    }
  } catch {
    lost = true;
    latest &&= index(latest.status);
  }
  setTimeout(follow, askEvery);
  render();
}

addEventListener("hashchange", async () => {
  render();
  if (openApp !== (openApp = chosen().app)) {
    scrollTo(0, 0);
    document.querySelector("h1")?.focus();
    await readPast();
  }
  document.querySelector(".chosen")?.scrollIntoView({ block: "nearest" });
});
addEventListener("input", ({ target }) => {
  history.replaceState(null, "", href({ [target.name]: target.value }));
  render();
});
addEventListener("click", async ({ target }) => {
  if (!target.dataset.copy) return;
  await navigator.clipboard.writeText(target.dataset.copy);
  target.textContent = "Copied";
});
addEventListener("keydown", (event) => {
  const search = document.querySelector("[name=q]");
  if (event.key === "/" && search && event.target !== search && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    search.focus();
  } else if (event.key === "Escape" && chosen().app) {
    location.hash = href({ app: "", release: "" });
  }
});

openApp = chosen().app;
if (saved) latest = index(saved);
else follow();
render();
