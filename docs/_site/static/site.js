"use strict";

/* Whatever scrolls sideways says so, on the side where it goes on. site.css draws the signs. */
const SCROLLING = "article :is(.picture, .table-wrapper, .math-wrapper, span.math, .text_html, pre)";

function showWhereItGoesOn(box) {
  const hidden = box.scrollWidth - box.clientWidth;
  box.classList.toggle("more-left", box.scrollLeft > 1);
  box.classList.toggle("more-right", hidden - box.scrollLeft > 1);
}

/* MathJax cannot break a formula, so one that is wider than its paragraph gets a line to itself. */
function setWideFormulasApart() {
  const formulas = [...document.querySelectorAll("article span.math mjx-math")];
  const wide = formulas.map((formula) => formula.offsetWidth > formula.closest("p, div").clientWidth);
  formulas.forEach((formula, n) => formula.closest("span.math").classList.toggle("wide", wide[n]));
}

function openAtFullSize(picture) {
  const dialog = document.body.appendChild(document.createElement("dialog"));
  dialog.className = "full-size";
  dialog.innerHTML = "<button>Close</button>";
  dialog.append(picture.cloneNode());
  dialog.onclick = () => dialog.close();
  dialog.onclose = () => dialog.remove();
  dialog.showModal();
}

document.addEventListener("DOMContentLoaded", () => {
  for (const frame of document.querySelectorAll(".picture")) {
    frame.tabIndex = 0;
    frame.onclick = () => openAtFullSize(frame.querySelector("img"));
    frame.onkeyup = (event) => event.key === "Enter" && frame.click();
  }
  if (typeof Search !== "undefined") keepTexOutOfExcerpts();
});

addEventListener("load", async () => {
  await window.MathJax?.startup.promise;
  await document.fonts.ready;
  const boxes = document.querySelectorAll(SCROLLING);
  const update = () => {
    setWideFormulasApart();
    boxes.forEach(showWhereItGoesOn);
  };
  boxes.forEach((box) => box.addEventListener("scroll", () => showWhereItGoesOn(box)));
  addEventListener("resize", update);
  document.addEventListener("toggle", update, true);
  update();
});

/* An excerpt keeps a formula that reads as plain text, such as y = 2x, and has dots for another. */
function keepTexOutOfExcerpts() {
  DOCUMENTATION_OPTIONS.SHOW_SEARCH_SUMMARY = location.protocol !== "file:"; // it cannot fetch those
  const htmlToText = Search.htmlToText;
  Search.htmlToText = (html, anchor) => {
    const page = new DOMParser().parseFromString(html, "text/html");
    for (const formula of page.querySelectorAll(".math")) {
      const tex = formula.textContent.trim().slice(2, -2);
      formula.textContent = /[\\^_{]/.test(tex) ? "…" : tex;
    }
    return htmlToText(page.documentElement.outerHTML, anchor);
  };
}
