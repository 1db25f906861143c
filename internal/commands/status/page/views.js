
// Each state and each wait has a sign and a word beside its colour. The gravest come first.
const states = {
  failed: ["✕", "danger"], degraded: ["▼", "danger"], unknown: ["?", "renamed"], missing: ["∅", "removed"],
  "out-of-sync": ["≠", "renamed"], pending: ["…", "changed"], progressing: ["↻", "changed"], orphan: ["⊘", "renamed"],
  healthy: ["✓", "added"],
};
const waits = {
  failure: ["✕ release failed", "danger"], stuck: ["! stuck", "danger"], error: ["! unreadable", "removed"],
  rejected: ["⊘ rejected", "removed"], refused: ["⊘ refused", "removed"], approval: ["▶ needs approval", "renamed"],
  hotfix: ["+ hotfix", "renamed"], "new-cluster": ["+ new cluster", "renamed"], freeze: ["∗ frozen", "changed"],
  soak: ["◔ soaking", "changed"], health: ["… waits for health", "changed"], dependency: ["… waits for an app", "changed"],
  "earlier-release": ["… waits its turn", "changed"],
};
const sourceNames = { git: "git", argocd: "Argo CD", files: "the files", reading: "the fleet" };

const passesByItself = (colour) => colour === "changed" || colour === "added";
const kindOf = (wait) => (wait.stuck ? "stuck" : wait.for);
const stateBadge = (state, text = state) => h(`span.badge.${states[state][1]}`, { title: state }, `${states[state][0]} ${text}`);
const waitBadge = (kind) => h(`span.badge.${waits[kind][1]}`, waits[kind][0]);
const appLink = (app) => h("a.name", { href: href({ app: app.key, release: "" }) }, app.name);
const commitLink = (model, app, id) => {
  const pages = model.status.commitPages?.[app.way?.repo ?? ""];
  return outward(pages && pages + id, h("code", id.slice(0, 7)));
};

function command(text) {
  return h("p.command", h("code", text), navigator.clipboard && h("button", { "data-copy": text, "aria-label": "Copy " + text }, "Copy"));
}

function header(model, title) {
  const { status, now, lost } = model;
  const ago = (time) => span((now - Date.parse(time)) / 1000) + " ago";
  const alarms = status.sources.filter((source) => source.fault).map((source) =>
    `Cannot read ${sourceNames[source.name]}${source.readAt ? `, last read ${ago(source.readAt)}` : ""}: ${source.fault}`);
  if (lost) alarms.unshift(`This page's server does not answer. All below is as it was read ${ago(status.readAt)}.`);
  return h("header",
    h("div.top", h("h1", { tabindex: "-1" }, title),
      h("span.muted", model.isSaved ? `Saved ${new Date(status.readAt).toLocaleString()}` : `Read ${ago(status.readAt)}`)),
    h("div", { role: "status" }, alarms.map((alarm) => h("p.alarm.removed", "⚠ ", alarm))),
    h("div", (status.notes ?? []).map((note) => h("p.effect", note))));
}

function controls(model, choice) {
  const select = (name, all, values) => values.length > 1 && h("select", { name, "aria-label": name },
    new Option(all, ""), values.map((value) => new Option(value, value)));
  return h("nav.controls", { "aria-label": "Search and filters" },
    h("input", { type: "search", name: "q", placeholder: "Search apps, clusters, releases ( / )", "aria-label": "Search" }),
    select("team", "All teams", model.teams), select("stage", "All stages", model.stages),
    Object.entries(states).filter(([state]) => model.counts[state] || state === choice.state).map(([state, [sign, colour]]) =>
      h(`a.${colour}`, { href: href({ state: state === choice.state ? "" : state }), "aria-current": state === choice.state },
        `${sign} `, h("b", String(model.counts[state] ?? 0)), ` ${state}`)));
}

// limited keeps a page of thousands quick. The link raises the limit, in the URL like all else.
function limited(items, name, usual) {
  const limit = Number(chosen()[name]) || usual;
  const more = items.length > limit && h("p", h("a", { href: href({ [name]: limit * 4 }) }, `Show more (${limit} of ${items.length})`));
  return [items.slice(0, limit), more];
}

function waitText(model, wait) {
  const left = wait.secondsLeft - model.age;
  return [left > 0 && h("b", `${span(left)} left. `), wait.for !== "soak" || left <= 0 || !wait.secondsLeft ? wait.reason : ""];
}

// troubles are what a person should look at in an app. Applications with the same reason share one.
function troubles(model, app, withPassing) {
  const found = [];
  const add = (grave, badge, text) => found.push({ grave, view: () => h("li", badge(), appLink(app), h("div", text())) });
  if (app.way?.error) add(1, () => waitBadge("error"), () => app.way.error);
  for (const wait of app.way?.waits ?? []) {
    const kind = kindOf(wait);
    if (passesByItself(waits[kind][1]) || !model.inStage(wait.stage)) continue;
    add(waits[kind][1] === "danger" ? 0 : 2, () => waitBadge(kind), () => [
      h("p", wait.release?.title, wait.command ? ` is ready for ${wait.stage}` : ` on ${some(wait.clusters)}`,
        wait.brings?.authors.length > 0 && `, by ${some(wait.brings.authors)}`, wait.reason && `: ${wait.reason}`),
      wait.command && command(wait.command)]);
  }
  const unwell = app.cells.filter((cell) => cell.state !== "healthy" && (withPassing || !passesByItself(states[cell.state][1])));
  for (const cells of Map.groupBy(unwell, (cell) => cell.state + cell.reason).values()) {
    const { state, reason, url } = cells[0];
    add(states[state][1] === "danger" ? 0 : 3, () => stateBadge(state), () =>
      h("p", `${some(cells.map((cell) => cell.cluster || cell.name))}: ${reason} `, url && outward(url, "Open in Argo CD")));
  }
  return found;
}

function attention(model, apps, withPassing) {
  const [shown, more] = limited(apps.flatMap((app) => troubles(model, app, withPassing)).sort((a, b) => a.grave - b.grave), "troubles", 10);
  const isSure = !model.lost && !model.status.sources.some((source) => source.fault);
  return h("div", { id: "attention" }, h("h2", "Needs attention"),
    shown.length ? h("ul.attention", shown.map((trouble) => trouble.view())) : h("p.muted", isSure ? "Nothing." : "That is not known."), more);
}

function stages(model, app) {
  const { way } = app;
  const chips = (clusters) => {
    const cells = app.all.filter((cell) => clusters.includes(cell.cluster));
    return h("div.chips", [...Map.groupBy(cells, (cell) => cell.state)].map(([state, same]) =>
      stateBadge(state, `${some([...new Set(same.map((cell) => cell.cluster))], 3)} ${state}`)));
  };
  return h("ol.stages", { "aria-label": `Stages of ${app.name}` }, way.stages.map((stage) => h("li",
    h("h3", stage.name, stage.manual && h("span.muted", "manual")),
    stage.releases.map((release) => h("div",
      h("p", h("a", { href: href({ app: app.key, release: release.id }) }, release.title), " ",
        release.since && h("span.muted", `for ${span((release.ageSeconds ?? 0) + model.age)}`)),
      chips(release.clusters))),
    stage.held && h("p", `No release yet on ${some(stage.held)}`),
    way.waits.filter((wait) => wait.stage === stage.name).map((wait) =>
      h("p", waitBadge(kindOf(wait)), " ", wait.command ? wait.release.title : waitText(model, wait))),
    way.next?.stage === stage.name && h("p.due", `Next: ${way.next.release.title} to ${some(way.next.clusters)}`))));
}

function underWay(model, apps) {
  const [shown, more] = limited(apps.filter(({ way }) => way?.stages.length && (way.next || way.waits.length)), "ways", 8);
  return h("div", { id: "ways" }, shown.length > 0 &&
    [h("h2", "On the way"), h("ul.ways", shown.map((app) => h("li", appLink(app), stages(model, app)))), more]);
}

function grid(model, apps) {
  const rows = apps.flatMap((app) => [...Map.groupBy(app.cells.filter((cell) => cell.file), (cell) => cell.item ?? "")]
    .map(([item, cells]) => ({ app, item, cells })));
  const used = new Set(rows.flatMap((row) => row.cells.map((cell) => cell.cluster)));
  const columns = model.status.clusters.filter((column) => used.has(column.name));
  const [shown, more] = limited(rows, "rows", Math.max(20, Math.min(100, Math.floor(1500 / columns.length))));
  const view = (app, cell) => h(`a.${states[cell.state][1]}`,
    { href: href({ app: app.key, release: "" }), title: cell.reason || cell.version, tabindex: "-1" },
    h("b", `${states[cell.state][0]} ${cell.state}`), h("span", app.titles.get(cell.release) ?? cell.version,
      app.titles.has(cell.release) && cell.version.match(/ \((frozen|paused)\)$/)?.[0]));
  return h("div", { id: "grid" }, h("h2", "Apps × clusters"), !rows.length ? h("p.muted", "No app matches.") :
    h("div.grid", { tabindex: "0", role: "region", "aria-label": "Apps by cluster" }, h("table",
      h("thead", h("tr", h("th", { scope: "col" }, "App"), columns.map(({ name, stage, zone }) =>
        h("th", { scope: "col" }, name, h("small", [stage !== name && stage, zone && `zone ${zone}`].filter(Boolean).join(" · ")))))),
      h("tbody", shown.map(({ app, item, cells }) => {
        const byCluster = Map.groupBy(cells, (cell) => cell.cluster);
        return h("tr", h("th", { scope: "row" }, appLink(app), item && h("small", item)),
          columns.map((column) => h("td", byCluster.get(column.name)?.map((cell) => view(app, cell)))));
      })))), more);
}

function overview(model, choice) {
  const words = (choice.q ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  const takes = (cell) => model.inStage(cell.stage) && (!choice.team || cell.team === choice.team) &&
    (!choice.state || cell.state === choice.state) && words.every((word) => cell.words.includes(word));
  const apps = model.apps.map((app) => ({ ...app, cells: app.all.filter(takes) })).filter((app) => app.cells.length);
  return [header(model, "What runs where"),
    h("main", controls(model, choice), attention(model, apps, choice.state), underWay(model, apps), grid(model, apps))];
}

function changes(model, app, { commits, authors, keys, files }) {
  const names = (title, list) => list?.length > 0 &&
    [h("h4", title), h("div.chips", list.slice(0, 40).map((name) => h("code", name)), list.length > 40 && `and ${list.length - 40} more`)];
  return h("div", commits?.length > 0 && [h("h4", `Commits by ${some(authors)}`),
    h("ul", commits.map(({ id, subject, author }) => h("li", commitLink(model, app, id), ` ${subject} `, h("span.muted", author))))],
    names("Changed keys", keys), names("Changed files", files));
}

function pastRelease(model, app, release, isChosen) {
  return h(isChosen ? "section.chosen" : "section",
    h("h3", release.title, h("code.muted", release.id), release.rejected && waitBadge("rejected")),
    release.rolledBackBecause && h("p.effect.grave", `Rolled back: ${release.rolledBackBecause}`),
    h("div.facts", changes(model, app, release), h("div", h("h4", "History"), h("ul", release.moves.map((move) =>
      h("li", commitLink(model, app, move.commit), ` to ${some(move.clusters)} `,
        h("span.muted", `${new Date(move.date).toLocaleString()}, by ${move.author}`, move.approvedBy && `, approved by ${move.approvedBy}`)))))));
}

function appPage(model, app, choice, past) {
  const back = h("p", h("a", { href: href({ app: "", release: "" }) }, "← All apps"));
  if (!app) return [header(model, "No such app"), h("main", back)];
  const coming = [...(app.way?.waits ?? []), app.way?.next].filter((step) => step?.brings);
  return [header(model, app.name), h("main", back,
    app.way?.stages.length > 0 && stages(model, app),
    attention({ ...model, inStage: () => true }, [{ ...app, cells: app.all }], true),
    coming.map((step) => h("section", h("h3", `What ${step.release.title} brings to ${step.stage}`), changes(model, app, step.brings))),
    h("h2", "Applications"), h("ul.attention", app.all.map((cell) =>
      h("li", stateBadge(cell.state), h("span", outward(cell.url, cell.name)), h("div", h("code", cell.version))))),
    !model.isSaved && app.all[0].file && h("div", { id: "releases" }, h("h2", "Releases"),
      past?.releases?.map((release) => pastRelease(model, app, release, release.id === choice.release)) ??
        h("p.muted", past?.error ?? "Reading git…")))];
}
