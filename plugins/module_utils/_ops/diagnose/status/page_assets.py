"""The web page's style sheet and script. They are Python because Ansible ships nothing else with a module."""

STYLE = """
:root { color-scheme: light dark; --ink: #1d2733; --faint: #566372; --paper: #fff; --line: #e2e6eb; --track: #eef1f4;
  --green: #1b8a6b; --blue: #7fb2e0; --red: #c2412d; --amber: #e3a524; --grey: #8b95a1; }
@media (prefers-color-scheme: dark) {
  :root { --ink: #e4e8ee; --faint: #a3adba; --paper: #161b22; --line: #303843; --track: #242b35; }
}
body { font: 15px/1.45 system-ui, sans-serif; color: var(--ink); background: var(--paper);
  max-width: 64rem; margin: 1.5rem auto; padding: 0 1rem; overflow-wrap: break-word; }
h1 { margin: 0; font-size: 1.6rem; }
h2 { margin: 0 0 .3rem; font-size: 1.15rem; }
section { margin: 1.6rem 0; }
.note { color: var(--faint); margin: .2rem 0; }
.ok { --level: var(--green); } .warning { --level: var(--amber); } .critical { --level: var(--red); }
.unknown { --level: var(--grey); }
.headline { margin: 1rem 0; padding: .7rem 1rem; font-size: 1.1rem; border-left: 6px solid var(--level);
  background: color-mix(in srgb, var(--level) 14%, transparent); }
.gap { margin: .5rem 0; padding: .5rem 1rem; border: 2px solid var(--level); font-weight: 600; }
.badge { padding: .05rem .5rem; border-radius: 1rem; background: var(--level); color: #fff; font-weight: 600; }
.badge.warning { color: #1d2733; }
.frame { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; }
tbody { border-top: 1px solid var(--line); }
th, td { padding: .25rem 1.1rem .25rem 0; text-align: left; vertical-align: top; white-space: nowrap; }
th { color: var(--faint); font-weight: normal; }
th button { all: unset; cursor: pointer; }
th button:hover, th button:focus-visible, th[aria-sort] { color: var(--ink); text-decoration: underline; }
th button::after { content: " \\2195"; opacity: .45; }
th[aria-sort=ascending] button::after { content: " \\2191"; opacity: 1; }
th[aria-sort=descending] button::after { content: " \\2193"; opacity: 1; }
.number { text-align: right; font-variant-numeric: tabular-nums; }
.zero { color: var(--grey); }
.long { white-space: normal; overflow-wrap: anywhere; min-width: 16rem; }
.rest { width: 100%; padding-right: 0; vertical-align: middle; }
.below td { padding: 0 0 .35rem; white-space: normal; overflow-wrap: anywhere; }
.bar { display: flex; height: 1rem; background: var(--track); }
.bar i { min-width: 2px; }
.legend { display: flex; flex-wrap: wrap; gap: 0 1rem; margin: 0 0 .3rem; padding: 0; list-style: none;
  color: var(--faint); font-size: .9rem; }
.legend i { display: inline-block; width: .75rem; height: .75rem; margin-right: .35rem; }
i { print-color-adjust: exact; }
.green { background: var(--green); } .blue { background: var(--blue); } .red { background: var(--red); }
.amber { background: var(--amber); } .grey { background: var(--grey); }
.narrow, .folded tbody:nth-of-type(n + 9) { display: none; }
.more { margin-top: .3rem; padding: .3rem .8rem; font: inherit; color: inherit; cursor: pointer;
  background: var(--track); border: 1px solid var(--line); border-radius: .3rem; }
@media (max-width: 44rem) {
  body { font-size: 14px; margin-top: 1rem; padding: 0 .75rem; }
  .headline { font-size: 1rem; }
  th, td { padding-right: .5rem; }
  th:not([aria-sort]) button::after { content: ""; }
  .long { min-width: 7rem; }
  .rest { width: 0; } .rest .bar { display: none; }
  .narrow { display: table-row; } .narrow td { padding: 0 0 .45rem; } .bar { height: .55rem; }
}
"""

# Without scripts, every table shows all its rows in the order that it came in.
SCRIPT = """
for (const table of document.querySelectorAll("table")) {
  const headings = [...table.tHead.querySelectorAll("th")];
  if (table.tBodies.length > 1) headings.forEach((heading, column) => {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.append(button);
    button.addEventListener("click", () => {
      const numeric = heading.classList.contains("number"), before = heading.getAttribute("aria-sort");
      const descending = before ? before === "ascending" : numeric;
      const cell = body => body.rows[0].cells[column];
      const compare = numeric
        ? (a, b) => cell(a).dataset.value - cell(b).dataset.value
        : (a, b) => cell(a).textContent.localeCompare(cell(b).textContent, "en", {numeric: true});
      table.append(...[...table.tBodies].sort((a, b) => descending ? compare(b, a) : compare(a, b)));
      headings.forEach(other => other.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
    });
  });
  if (table.tBodies.length > 12) {
    const more = document.createElement("button");
    const toggle = () => {
      const folded = table.classList.toggle("folded");
      more.textContent = folded ? `Show all ${table.tBodies.length} rows` : "Show fewer rows";
    };
    more.className = "more";
    more.addEventListener("click", toggle);
    table.parentNode.after(more);
    toggle();
  }
}
"""
