// MathJax, served with the book. A display that is too wide first moves the left side
// of a chain to its own line, then shrinks a little, and only then scrolls.
const SMALLEST = 0.8;

function fitDisplays() {
  const displays = [...document.querySelectorAll("main .book-formula")];
  const tooWide = () => displays.filter((box) => box.scrollWidth > box.clientWidth + 1);
  for (const box of displays) {
    box.classList.remove("stacked");
    box.style.fontSize = "";
  }
  for (const box of tooWide()) box.classList.add("stacked");
  const ratios = tooWide().map((box) => [box, box.clientWidth / (box.scrollWidth + 4)]);
  for (const [box, ratio] of ratios) {
    box.style.fontSize = `${100 * Math.max(ratio, SMALLEST)}%`;
  }
}

window.MathJax = {
  tex: { packages: { "[-]": ["noundefined"] } },
  chtml: { matchFontHeight: false, scale: 1.06 },
  startup: {
    async pageReady() {
      await MathJax.startup.defaultPageReady();
      await document.fonts.ready;
      fitDisplays();
      addEventListener("resize", fitDisplays);
      addEventListener("toggle", fitDisplays, true);
      // Typesetting has moved everything down the page.
      document.querySelector(":target")?.scrollIntoView();
    },
  },
};

// Code can scroll sideways, so the keyboard must be able to reach it.
addEventListener("DOMContentLoaded", () => {
  for (const code of document.querySelectorAll("div.sourceCode, .book-output pre")) {
    code.tabIndex = 0;
  }
});

// Quarto calls this on the preview of a cross-reference.
window.Quarto = {
  typesetMath(element) {
    if (!element.querySelector("mjx-container")) MathJax.typeset([element]);
  },
};
