"use strict";

// h makes an element. Strings become text nodes, so no text from a repo or a cluster is ever parsed as HTML.
function h(tagAndClasses, ...content) {
  const [tag, ...classes] = tagAndClasses.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  for (const part of content.flat(Infinity)) {
    if (!part) continue;
    if (typeof part !== "object" || part instanceof Node) element.append(part);
    else for (const [name, value] of Object.entries(part)) if (value) element.setAttribute(name, value);
  }
  return element;
}

// morph makes one node like another, and keeps the nodes that it can, so that focus, scrolling and selections stay.
function morph(node, wanted) {
  if (node.isEqualNode(wanted)) return;
  if (node.nodeName !== wanted.nodeName || node.nodeType === Node.TEXT_NODE) return node.replaceWith(wanted);
  for (const { name } of [...node.attributes]) if (!wanted.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of wanted.attributes) if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  const [has, wants] = [[...node.childNodes], [...wanted.childNodes]];
  wants.forEach((child, i) => (i < has.length ? morph(has[i], child) : node.append(child)));
  has.slice(wants.length).forEach((child) => child.remove());
}

// The search, the filters and the open app live in the URL's fragment, which also works in a saved file.
const chosen = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function href(changes) {
  return "#" + new URLSearchParams(Object.entries({ ...chosen(), ...changes }).filter(([, value]) => value));
}

function outward(url, ...content) {
  return /^https?:\/\//.test(url ?? "") ? h("a", { href: url, rel: "noreferrer" }, content) : content;
}

function span(seconds) {
  for (const [unit, size] of [["d", 86400], ["h", 3600], ["m", 60]]) {
    if (seconds >= 2 * size) return Math.round(seconds / size) + unit;
  }
  return Math.max(0, Math.round(seconds)) + "s";
}

function some(names, limit = 4) {
  return names.length <= limit + 1 ? names.join(", ") : `${names.slice(0, limit).join(", ")} and ${names.length - limit} more`;
}
