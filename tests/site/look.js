/* What a reader of this page sees, with every fold open. */
async () => {
  await window.MathJax?.startup.promise;
  await document.fonts.ready;
  const all = (selector) => [...document.querySelectorAll(`article :is(${selector})`)];
  all("details").forEach((fold) => (fold.open = true));
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  const start = (part) => part.textContent.slice(0, 40) || part.outerHTML.slice(0, 120);

  const article = document.querySelector("article"); // the theme hides overflow from the document
  const right = article.getBoundingClientRect().left + article.scrollWidth;
  const prose = article.cloneNode(true);
  prose.querySelectorAll("pre, code, mjx-container").forEach((part) => part.remove());

  const scrolls = (part) => getComputedStyle(part).overflowX !== "visible";
  const isCut = (part) => part.scrollWidth > part.clientWidth + 1 && scrolls(part);
  const cut = all("div, pre, span.picture, span.math, mjx-container").filter(isCut);
  const hasScrollbar = (part) => scrolls(part) && part.offsetHeight > part.clientHeight + 2;

  const textBox = (cell) => {
    cell.querySelectorAll("mjx-assistive-mml").forEach((unseen) => unseen.remove());
    const range = new Range();
    range.selectNodeContents(cell);
    return range.getBoundingClientRect();
  };
  const touchesNext = (cell) => {
    const next = cell.nextElementSibling;
    return cell.textContent && next?.textContent && textBox(next).left - textBox(cell).right < 8;
  };

  /* WCAG's contrast, of the colours as they are painted over one another. */
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const known = {};
  const luminance = (colours) => {
    if (colours in known) return known[colours];
    for (canvas.fillStyle of colours) canvas.fillRect(0, 0, 1, 1);
    const linear = (x) => (x <= 10 ? x / 3294.6 : ((x / 255 + 0.055) / 1.055) ** 2.4);
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map(linear);
    return (known[colours] = 0.2126 * r + 0.7152 * g + 0.0722 * b);
  };
  const behind = (part) =>
    part ? [...behind(part.parentElement), getComputedStyle(part).backgroundColor] : ["white"];
  const contrast = (part) => {
    const under = behind(part);
    const both = [luminance(under), luminance([...under, getComputedStyle(part).color])];
    return (Math.max(...both) + 0.05) / (Math.min(...both) + 0.05);
  };
  const hasText = (part) => [...part.childNodes].some((node) => node.nodeValue?.trim());

  const scale = (picture) => picture.width / picture.naturalWidth;
  const isLegible = (picture) =>
    scale(picture) >= 1 || scale(picture) * picture.parentElement.dataset.smallestFont >= 9;

  return {
    text: prose.textContent,
    links: [...document.links].map((link) => link.href),
    ids: [...document.querySelectorAll("[id]")].map((part) => part.id),
    pictures: document.images.length,
    formulas: all("mjx-container").length,
    cut: cut.length,
    faults: {
      "bad formula": all("mjx-merror, mjx-container [style*='color: red']").map(start),
      "wider than the screen": right > document.documentElement.clientWidth,
      "scrollbar under an inline formula": all("span.math, span.math mjx-container")
        .filter(hasScrollbar).map(start),
      "cut with no sign": cut.filter((part) => getComputedStyle(part).maskImage === "none").map(start),
      "cells run together": all("td, th").filter(touchesNext).map(start),
      "broken or illegible picture": all("img").filter((one) => !isLegible(one)).map(start),
      "no alt text": all("img").filter((one) => one.alt.split(" ").length < 5).map(start),
      "light block": all("pre").filter((part) => luminance(behind(part)) > 0.1).map(start),
      "faint text": all(":not(mjx-container *, svg *)").filter(hasText)
        .filter((part) => contrast(part) < 4.5).map(start),
    },
  };
}
