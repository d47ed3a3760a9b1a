"""The web page's style sheet and script. They are Python because Ansible ships nothing else with a module."""

STYLE = """
:root { color-scheme: light dark; --ink: #1d2733; --faint: #566372; --paper: #fff; --line: #e2e6eb; --track: #eef1f4;
  --green: #1b8a6b; --blue: #7fb2e0; --red: #c2412d; --amber: #e3a524; --grey: #8b95a1;
  --navy: #2f5d9e; --plum: #8a4f9e; --sand: #c9a77c; --teal: #5cc2b5; --mint: #8fd0b3; --black: #3a424d;
  --rose: #e08fb0; }
@media screen and (prefers-color-scheme: dark) {
  :root { --ink: #e4e8ee; --faint: #a3adba; --paper: #161b22; --line: #303843; --track: #242b35;
    --black: #d5dae1; }
}
body { font: 15px/1.45 system-ui, sans-serif; color: var(--ink); background: var(--paper);
  max-width: 64rem; margin: 1.5rem auto; padding: 0 1rem; overflow-wrap: break-word; }
h1 { margin: 0; font-size: 1.6rem; }
h2 { margin: 0 0 .3rem; font-size: 1.15rem; }
main { display: grid; grid-template-columns: 1fr 1fr; gap: 1.6rem 2rem; margin: 1.2rem 0; }
main > * { grid-column: span 2; min-width: 0; }
main > .half { grid-column: span 1; }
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
i, .plot, .headline, .badge, .bar { print-color-adjust: exact; }
.wide th, .wide td { padding-right: .8rem; }
.cards { display: grid; grid-template-columns: repeat(auto-fit, minmax(7.5rem, 1fr)); gap: .6rem; margin: 0; padding: 0;
  list-style: none; color: var(--faint); font-size: .9rem; }
.cards li { padding: .5rem .8rem; border: 1px solid var(--line); border-radius: .4rem; }
.cards strong { display: block; color: var(--ink); font-size: 1.35rem; }
.chart { display: grid; grid-template-columns: auto 1fr; gap: 0 .5rem; margin-top: .9rem; color: var(--faint);
  font-size: .8rem; }
.scale { display: flex; flex-direction: column; justify-content: space-between; text-align: right; line-height: 0;
  white-space: nowrap; }
.plot { display: flex; height: 10rem; min-width: 0; border-bottom: 1px solid var(--grey);
  background: linear-gradient(var(--line) 1px, transparent 1px) 0 0 / 100% calc(100% / var(--lines)); }
.half .plot { height: 8rem; }
.plot div { display: flex; flex: 1; flex-direction: column-reverse; align-items: center; min-width: 0; }
.plot i { flex: none; width: 84%; max-width: 5rem; }
.hatched { background: repeating-linear-gradient(45deg, var(--line) 0 2px, transparent 2px 7px); }
.times { grid-column: 2; display: flex; min-width: 0; }
.times span { min-width: 0; padding-top: .2rem; text-indent: .2rem; box-shadow: -1px 0 var(--line); }
.times.single span { text-align: center; text-indent: 0; box-shadow: none; }
.tiles { display: grid; grid-template-columns: repeat(auto-fill, 1.15rem); gap: 3px; margin: .5rem 0; padding: 0;
  list-style: none; }
.tiles div { display: flex; height: 1.15rem; border-radius: 3px; overflow: hidden; }
.tiles i { min-width: 3px; }
.tiles.labelled { grid-template-columns: repeat(auto-fill, minmax(6.5rem, 1fr)); gap: .4rem; }
.tiles.labelled div { height: 1.7rem; }
.tiles span { display: block; font-size: .78rem; line-height: 1.3; overflow-wrap: anywhere; }
.navy { background: var(--navy); } .plum { background: var(--plum); } .sand { background: var(--sand); }
.teal { background: var(--teal); } .mint { background: var(--mint); } .black { background: var(--black); }
.rose { background: var(--rose); }
.green { background: var(--green); } .blue { background: var(--blue); } .red { background: var(--red); }
.amber { background: var(--amber); } .grey { background: var(--grey); }
.narrow, .folded tbody:nth-of-type(n + 9) { display: none; }
.more { margin-top: .3rem; padding: .3rem .8rem; font: inherit; color: inherit; cursor: pointer;
  background: var(--track); border: 1px solid var(--line); border-radius: .3rem; }
@media screen and (max-width: 44rem) {
  main > .half { grid-column: span 2; }
  .chart { font-size: .7rem; }
  body { font-size: 14px; margin-top: 1rem; padding: 0 .75rem; }
  .headline { font-size: 1rem; }
  th, td { padding-right: .5rem; }
  th:not([aria-sort]) button::after { content: ""; }
  .long { min-width: 7rem; }
  .rest { width: 0; } .rest .bar { display: none; }
  .narrow { display: table-row; } .narrow td { padding: 0 0 .45rem; } .bar { height: .55rem; }
}
@page { margin: 14mm; }
@media print {
  html { font-size: 12.5px; }
  body { max-width: none; margin: 0; padding: 0; font-size: 12px; }
  main { display: block; }
  main > *, main > .cards { margin-bottom: 1.4rem; }
  main > .half { display: inline-block; width: 49%; padding-right: 1.2rem; box-sizing: border-box;
    vertical-align: top; }
  .whole, tbody { break-inside: avoid; }
  h2, .legend, thead { break-after: avoid; }
  .frame { overflow: visible; }
  .wide table { font-size: 10.5px; }
  .long { min-width: 9rem; }
  .more, th button::after { display: none; }
  .folded tbody:nth-of-type(n + 9) { display: table-row-group; }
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
