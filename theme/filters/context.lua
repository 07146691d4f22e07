-- What every pass needs: the manifest, the back end, and a way to stop the build.
local book = {}

local root = quarto.project.directory

local function read(path)
  local file = assert(io.open(pandoc.path.join({ root, path }), "rb"))
  local text = file:read("a")
  file:close()
  return text
end

book.manifest = pandoc.json.decode(read("build/manifest.json"), false)
book.in_print = quarto.doc.is_format("typst")
book.out = require(book.in_print and "print" or "web")

-- The PDF is one document; HTML has one for each page.
local page = not book.in_print and pandoc.path.make_relative(quarto.doc.input_file, root)

-- Those of the manifest's items that lie in this document, in reading order.
function book.here(items)
  return pandoc.List(items):filter(function(item)
    return not page or item.page == page
  end)
end

local function locate(text)
  for _, source in ipairs(book.here(book.manifest.sources)) do
    local content = read(source.path):gsub("\r", "")
    local start = content:find(text, 1, true)
    if start then
      local _, newlines = content:sub(1, start):gsub("\n", "")
      return source.path .. ":" .. newlines + 1
    end
  end
  return page or "the book"
end

-- Stop the build, naming the first line of the sources that holds `text`.
function book.fail(message, text)
  io.stderr:write(("\n%s: %s\n"):format(locate(text or "\0"), message))
  os.exit(1)
end

function book.blocks(markdown)
  return pandoc.read(markdown, "markdown").blocks
end

function book.inlines(markdown)
  return pandoc.utils.blocks_to_inlines(book.blocks(markdown))
end

return book
