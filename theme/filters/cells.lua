-- Python cells: checks go out of the way; demos and figures show what they produced.
local book = require("context")

local remaining = book.here(book.manifest.cells)

local function code(block)
  local lines = ("\n" .. block.text):gsub("\n# ?|[^\n]*", ""):gsub("^\n+", "")
  return pandoc.CodeBlock(lines, { class = "python" })
end

local function figure(cell)
  local caption = book.inlines(cell.caption)
  local entry = book.manifest.labels[cell.label]
  if entry then
    caption:insert(1, pandoc.Space())
    caption:insert(1, book.out.span("head", entry.name .. " " .. entry.number .. "."))
  end
  return book.out.figure(cell.label, cell.alt, caption)
end

return {
  traverse = "topdown",
  CodeBlock = function(block)
    if not block.classes:includes("prepared-cell") then
      return nil
    end
    local cell = remaining:remove(1)
      or book.fail("the harness did not see this cell", block.text)
    if cell.role == "figure" then
      return figure(cell), false
    elseif cell.role == "demo" then
      local shown = pandoc.Blocks({ code(block) })
      if cell.output ~= "" then
        shown:extend(book.out.block("output", {}, { pandoc.CodeBlock(cell.output) }))
      end
      return book.out.block("demo", {}, shown), false
    end
    local check = book.out.check(cell, book.manifest.labels[cell.claim], code(block))
    return pandoc.Div(check, { class = "aside-text" }), false
  end,
}
