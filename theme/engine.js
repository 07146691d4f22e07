// Quarto hands {python} cells to Jupyter unless another engine claims them. This one
// only marks them for filters/cells.lua: `bookbuild prepare` has already run them.
let quarto;

export default {
  name: "prepared",
  init: (api) => (quarto = api),
  defaultExt: ".qmd",
  defaultYaml: () => [],
  defaultContent: () => [],
  validExtensions: () => [".qmd"],
  claimsFile: (_file, extension) => extension === ".qmd",
  claimsLanguage: () => false,
  canFreeze: false,
  generatesFigures: false,
  launch: () => ({
    name: "prepared",
    canFreeze: false,
    markdownForFile: async (file) => quarto.mappedString.fromFile(file),
    target: async (file, _quiet, markdown = quarto.mappedString.fromFile(file)) => ({
      source: file,
      input: file,
      markdown,
      metadata: quarto.markdownRegex.extractYaml(markdown.value),
    }),
    partitionedMarkdown: async (file) =>
      quarto.markdownRegex.partition(await Deno.readTextFile(file)),
    execute: async ({ target }) => ({
      engine: "prepared",
      markdown: target.markdown.value.replace(/^```\{python\}/gm, "```{.prepared-cell}"),
      supporting: [],
      filters: [],
    }),
    dependencies: async () => ({ includes: {} }),
    postprocess: async () => {},
  }),
};
