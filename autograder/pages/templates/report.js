"use strict";
// The class table and each student's detail. Students' text enters the page only as text nodes.
const { max, questions, students, texts } = JSON.parse(document.getElementById("data").textContent);
const [table, search, found, more, dialog] = ["class", "search", "found", "more", "detail"].map(
  (id) => document.getElementById(id),
);
const FIRST_ROWS = 100;
const collator = new Intl.Collator(undefined, { numeric: true, sensitivity: "base" });
const fold = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
const number = (value) => (value == null ? "–" : String(Number(value.toFixed(2))));
const byId = new Map(students.map((student) => [student.id, student]));
for (const student of students) {
  student.words = fold([student.id, student.name, student.status, ...student.mistakes].join(" "));
}

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

function verdict(score, points) {
  if (score == null) return "waiting";
  return score >= points ? "passed" : score > 0 ? "partly" : "failed";
}

function nameCell(student) {
  const id = make("span", "quiet", student.name ? ` ${student.id}` : "");
  return make("td", "", make("button", "", student.name || student.id), id);
}

const columns = [
  { label: "Student", value: (s) => s.name || s.id, cell: nameCell },
  { label: "Status", value: (s) => s.status, cell: (s) => make("td", "quiet", s.status) },
  { label: "Score", style: "n", value: (s) => s.score, cell: (s) => make("td", "n", make("b", "", number(s.score))) },
  { label: "Late", style: "n", value: (s) => s.penalty, cell: (s) => make("td", "n", s.penalty ? `−${number(s.penalty)}` : "") },
  ...questions.map(([label, points], index) => {
    const value = (s) => s.marks[index]?.[0];
    const cell = (s) => make("td", s.marks.length ? `mark ${verdict(value(s), points)}` : "", s.marks.length ? number(value(s)) : "");
    return { label, style: questions.length > 5 ? "mark upright" : "mark", value, cell };
  }),
];
const view = { column: columns[0], direction: 1, rows: FIRST_ROWS };

function compare(one, other) {
  const [a, b] = [one, other].map(view.column.value);
  if (a == null || b == null) return (a == null) - (b == null); // no score is not a low score
  return view.direction * (typeof a === "string" ? collator.compare(a, b) : a - b);
}

function draw() {
  const words = fold(search.value).split(/\s+/);
  const chosen = students.filter((s) => words.every((word) => s.words.includes(word))).sort(compare);
  const rows = chosen.slice(0, view.rows).map((student) => {
    const row = make("tr", "", ...columns.map((column) => column.cell(student)));
    row.dataset.student = student.id;
    return row;
  });
  table.tBodies[0].replaceChildren(...rows);
  found.textContent = `${chosen.length} of ${students.length}`;
  more.hidden = chosen.length <= view.rows;
  for (const column of columns) {
    const order = view.direction > 0 ? "ascending" : "descending";
    column.heading.ariaSort = column === view.column ? order : null;
  }
}

function questionDetail([score, remark, tests, answer, comment], index) {
  const [label, points] = questions[index];
  const kind = verdict(score, points);
  const badge = make("span", `badge ${kind}`, `${number(score)} / ${number(points)}`);
  const section = make("section", `question ${kind}`, make("header", "", make("b", "", label), badge));
  if (remark) section.append(make("p", "quiet", texts[remark]));
  const details = make("details", "", make("summary", "", tests ? "Tests and answer" : "Answer"));
  details.insertAdjacentHTML("beforeend", texts[tests]); // escaped by the template that made it
  if (answer) details.append(make("pre", "", texts[answer]));
  details.open = kind !== "passed";
  if (tests || answer) section.append(details);
  if (comment) section.append(make("div", "comment-box", make("b", "", "Marker’s comment\n"), texts[comment]));
  return section;
}

function show(student) {
  const close = make("button", "close", "Close");
  close.onclick = () => dialog.close();
  const heading = make("h2", "", student.name || student.id);
  heading.id = "detail-name";
  const facts = [
    student.name && student.id,
    student.status,
    student.score != null && `${number(student.score)} / ${number(max)}`,
    student.penalty && `late penalty −${number(student.penalty)}`,
    student.submitted && `handed in ${student.submitted}`,
  ];
  const about = make("p", "quiet", facts.filter(Boolean).join(" · "));
  if (student.link) about.append(" · ", Object.assign(make("a", "", "their own page"), { href: student.link }));
  const notes = student.notes.map((note) => make("p", "note", texts[note]));
  dialog.replaceChildren(make("div", "", close, heading, about, ...notes, ...student.marks.map(questionDetail)));
  dialog.showModal();
  dialog.scrollTop = 0;
}

for (const column of columns) {
  column.heading = make("th", column.style ?? "", make("button", "", column.label));
  column.heading.onclick = () => {
    view.direction = view.column === column ? -view.direction : 1;
    view.column = column;
    draw();
  };
}
table.tHead.append(make("tr", "", ...columns.map((column) => column.heading)));
search.oninput = draw;
more.onclick = window.onbeforeprint = () => {
  view.rows = Infinity;
  draw();
};
document.onclick = ({ target }) => {
  const holder = target.closest("[data-student]");
  if (holder) show(byId.get(holder.dataset.student));
  else if (target === dialog) dialog.close();
};
draw();
