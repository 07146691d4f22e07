-- TeX to Typst mathematics: Pandoc's conversion, with its faults of spacing mended.

local function delimiter(percent, symbol)
  local class = symbol:match("^\\?[([{]$") and "opening"
    or symbol:match("^\\?[)%]}]$") and "closing"
    or "normal"
  symbol = symbol:gsub("^[{}]$", "\\%0")
  return ('class("%s", stretch(%s, size: #%sem))'):format(class, symbol, percent / 100)
end

local function operator(before, name)
  if before ~= "upright(" and name:match("^%a") then
    local limits = name:match("^arg") and ", limits: #true" or ""
    return ('%sop("%s"%s)'):format(before, name, limits)
  end
end

local REPAIRS = {
  { '(%a*%(?)"([^"]*)"', operator },
  { "#scale%(x: (%d+)%%, y: %d+%%%)%[(\\?[^%]]*%]?)%]", delimiter },
  { "%f[%a]parallel%f[%A]", 'class("normal", bar.v.double)' },
  { " ?\\| ?", "\\|" },
  { ' ?upright%("THOUSANDS"%) ?', ' class("normal", \\,) ' },
  { "#h%(0em%)", "thick" },
  { "#h%(%-1em%)", "#h(-0.15em)" },
  { "arrow%.l%.r%.double%f[%s]", "thick arrow.l.r.double.long thick" },
  { "arrow%.r%.double%f[%s]", "thick arrow.r.double.long thick" },
  { "%.curly%.eq", ".eq" },
  { "(%a)%.circle%f[%A]", "%1.o" },
}

local conversions = {}

-- The code between the dollar signs, or nil if Pandoc cannot read the TeX.
return function(tex)
  if not tex:find("[^%s{}]") then
    return '""'
  elseif conversions[tex] == nil then
    local math = pandoc.Math("DisplayMath", (tex:gsub("{,}", "\\text{THOUSANDS}")))
    local code = pandoc.write(pandoc.Pandoc({ pandoc.Plain({ math }) }), "typst", { wrap_text = "none" })
    code = code:match("^%$%s*(.-)%s*%$%s*$") or false
    for _, repair in ipairs(code and REPAIRS or {}) do
      code = code:gsub(repair[1], repair[2])
    end
    conversions[tex] = code
  end
  return conversions[tex] or nil
end
