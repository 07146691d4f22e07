-- The book's one filter. Each pass is the same for both formats and leaves the markup
-- to a back end: web.lua or print.lua. The facts come from build/manifest.json.
local book = require("context")
local cells = require("cells")
local environments = require("environments")
local formulas = require("formulas")
local generated = require("generated")
local references = require("references")

function Pandoc(doc)
  local blocks = doc.blocks
  for _, pass in ipairs({
    generated,
    cells,
    formulas.lift_displays,
    references,
    environments,
  }) do
    blocks = blocks:walk(pass)
  end
  doc.blocks = book.out.hand_over(book.out.gather(blocks):walk(formulas.typeset))
  return doc
end
