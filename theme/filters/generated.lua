-- Blocks whose content the build makes, so that nobody retypes it.
local book = require("context")

local function drawing(div)
  if div.classes:includes("drawing") then
    local caption = pandoc.utils.blocks_to_inlines(div.content)
    return book.out.figure(div.attributes.name, div.attributes.alt, caption)
  end
end

-- Each item of the list, "Its name @eq-label", becomes a row with that formula.
local function summary(list)
  local rows = pandoc.Blocks({})
  for _, item in ipairs(list.content) do
    local name = item[1].content
    local reference = name:remove()
    local label = reference.t == "Cite" and reference.citations[1].id
      or book.fail("end this item with @eq-label", pandoc.utils.stringify(reference))
    local tex = (book.manifest.formulas[label] or ""):gsub("[%s.,;]+$", "")
    rows:extend(book.out.summary_row(name, pandoc.Math("InlineMath", tex), reference))
  end
  return rows
end

return {
  Div = function(div)
    if div.classes:includes("generated") then
      return book.blocks(book.manifest.generated[div.attributes.content]):walk({ Div = drawing })
    elseif div.classes:includes("formulas") then
      return book.out.block("summary", {}, div.content:walk({ BulletList = summary }))
    end
  end,
}
