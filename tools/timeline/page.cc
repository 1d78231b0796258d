#include "tools/timeline/page.h"

#include <algorithm>
#include <map>
#include <vector>

#include "runtime/report/place.h"
#include "support/text.h"
#include "tools/timeline/history.h"
#include "tools/timeline/layout.h"

namespace mgpu::tools {
namespace {

constexpr size_t kMostSteps = 2000;
constexpr uint32_t kContextLines = 2;

// In pixels.
constexpr int kColumnWidth = 250;
constexpr int kRowHeight = 38;
constexpr int kBoxWidth = 210;
constexpr int kBoxHeight = 24;

constexpr std::string_view kStyle =
#include "tools/timeline/page.css.inc"
    ;

std::string Escape(std::string_view text) {
  std::string html;
  for (const char c : Printable(text)) {
    const bool is_markup = c == '<' || c == '>' || c == '&' || c == '"';
    html += is_markup ? Format("&#{};", int{c}) : std::string(1, c);
  }
  return html;
}

// Reads each file once.
class Sources {
 public:
  // Empty if the line is not there.
  std::string_view Line(const std::string& path, uint32_t number) {
    const auto [entry, is_new] = files_.try_emplace(path);
    File& file = entry->second;
    if (is_new) {
      file.text = ReadSourceFile(path);
      file.lines = Lines(file.text);
    }
    return number >= 1 && number <= file.lines.size() ? file.lines[number - 1]
                                                      : "";
  }

 private:
  struct File {
    std::string text;
    std::vector<std::string_view> lines;
  };

  std::map<std::string, File> files_;
};

std::string Excerpt(std::string_view lead, const SourceLine& source,
                    Sources& sources) {
  if (source.line == 0) return "";
  std::string html = Format(R"(<div class="place">{}{}:{}</div>)", lead,
                            Escape(source.file), source.line);
  if (sources.Line(source.file, source.line).empty()) return html;
  html += "<pre>";
  for (uint32_t line = source.line - std::min(source.line - 1, kContextLines);
       line <= source.line + kContextLines; ++line) {
    html +=
        Format("<{0}>{1:>4}  {2}</{0}>", line == source.line ? "mark" : "span",
               line, Escape(sources.Line(source.file, line)));
  }
  return html + "</pre>";
}

std::string Card(const TracedFinding& finding, Sources& sources) {
  std::string html = Format(
      R"(<section class="finding {0}"><h2><b>{0}</b> {1}</h2><div class="notes">)",
      Escape(finding.severity), Escape(finding.headline));
  for (const TracedFinding::Note& note : finding.notes) {
    const std::string text = note.step == 0
                                 ? Escape(note.text)
                                 : Format(R"(<a href="#step{}">{}</a>)",
                                          note.step, Escape(note.text));
    html += Format(R"(<div class="note"><h3>{}</h3>{}{}</div>)", text,
                   Excerpt("", note.on_host, sources),
                   Excerpt("in the kernel at ", note.in_kernel, sources));
  }
  return html + Format("</div><p>{}</p></section>\n", Escape(finding.advice));
}

// The centre of a column, and of a row. The first row is for lanes' names.
int X(size_t column) { return column * kColumnWidth + kColumnWidth / 2; }
int Y(size_t row) { return (row + 1) * kRowHeight + kRowHeight / 2; }

// From the foot of the earlier step to the head of the later if they share a
// column, and else from side to side, turning in the gap between columns.
std::string Path(const Layout::Link& link, const Layout& layout) {
  constexpr std::string_view kClasses[] = {"order", "wait", "after-wait",
                                           "race"};
  const std::string_view name = kClasses[static_cast<int>(link.meaning)];
  const int from_x = X(layout.column_of_row[link.from_row]);
  const int to_x = X(layout.column_of_row[link.to_row]);
  const int from_y = Y(link.from_row);
  const int to_y = Y(link.to_row);
  if (from_x == to_x) {
    return Format(R"(<path class="{}" d="M{} {}V{}"/>)", name, from_x,
                  from_y + kBoxHeight / 2, to_y - kBoxHeight / 2);
  }
  const int direction = to_x > from_x ? 1 : -1;
  // Each meaning has its own track in the gap, so that lines do not hide
  // others.
  const int turn =
      from_x + direction * (kBoxWidth / 2 + 7 * static_cast<int>(link.meaning));
  return Format(R"(<path class="{}" d="M{} {}H{}V{}H{}"/>)", name,
                from_x + direction * kBoxWidth / 2, from_y, turn, to_y,
                to_x - direction * kBoxWidth / 2);
}

std::string Drawing(const Layout& layout, size_t rows) {
  std::string html =
      Format(R"(<svg width="{}" height="{}" aria-hidden="true"><defs>)",
             layout.columns * kColumnWidth, Y(rows));
  for (const std::string_view name : {"order", "wait"}) {
    html += Format(
        R"(<marker id="{}-head" markerWidth="7" markerHeight="8" refX="7" refY="4" orient="auto" markerUnits="userSpaceOnUse"><polygon points="0,0 7,4 0,8"/></marker>)",
        name);
  }
  html += "</defs>\n";
  for (const Layout::Lane& lane : layout.lanes) {
    const int top = Y(lane.first_row) - kRowHeight;
    html += Format(
        R"(<g class="lane"><rect x="{}" y="{}" width="{}" height="{}" rx="8"/><text x="{}" y="{}">{}</text></g>)"
        "\n",
        X(lane.column) - kBoxWidth / 2 - 4, top, kBoxWidth + 8,
        Y(lane.last_row) + kRowHeight / 2 - top, X(lane.column), top + 17,
        Escape(lane.name));
  }
  for (const Layout::Link& link : layout.links)
    html += Path(link, layout) + '\n';
  return html + "</svg>\n";
}

std::string Row(const Step& step, size_t row, const Layout& layout,
                Sources& sources) {
  const int left = X(layout.column_of_row[row]) - kBoxWidth / 2;
  const std::string place =
      step.source.line == 0
          ? ""
          : Format("{}:{}",
                   step.source.file.substr(step.source.file.rfind('/') + 1),
                   step.source.line);
  return Format(
      R"(<div class="row{0}" id="step{1}"><div class="box{2}" style="left:{3}px" title="{4} on {5}">{4}</div><span class="place">{6}</span><code>{7}</code></div>)"
      "\n",
      step.has_finding ? " hit" : "", step.id, step.is_work ? " work" : "",
      left, Escape(step.label), Escape(step.lane), Escape(place),
      Escape(Trim(sources.Line(step.source.file, step.source.line))));
}

std::string Lanes(const History& history, Sources& sources) {
  if (history.steps.empty()) return "<p>The program queued no work.</p>\n";
  const Layout layout = LayOut(history);
  std::string html =
      R"(<p class="legend">Calls go down the page. <i class="order"></i> one after the other <i class="wait"></i> a wait )"
      R"(<i class="after-wait"></i> queued after the host had waited <i class="race"></i> nothing orders them</p>)";
  if (history.steps_left_out > 0) {
    html +=
        Format("<p>{} earlier steps are left out; the trace has them all.</p>",
               history.steps_left_out);
  }
  html += Format(
      R"(<div class="lanes" style="--lanes:{}px;--row:{}px;--box-width:{}px;--box-height:{}px">)",
      layout.columns * kColumnWidth, kRowHeight, kBoxWidth, kBoxHeight);
  html += Drawing(layout, history.steps.size());
  for (size_t row = 0; row < history.steps.size(); ++row)
    html += Row(history.steps[row], row, layout, sources);
  return html + "</div>\n";
}

}  // namespace

Result<std::string> RenderTimelinePage(std::string_view trace,
                                       std::string_view title) {
  MGPU_ASSIGN_OR_RETURN(const History history, ReadHistory(trace, kMostSteps));
  const size_t count = history.findings.size();
  std::string html =
      Format(R"({4}{0}</title>
<style>{1}</style>
<h1>{0} <small>{2} finding{3}</small></h1>
)",
             Escape(title), kStyle, count == 0 ? "no" : Format("{}", count),
             count == 1 ? "" : "s", kPageKind.start);
  Sources sources;
  for (const TracedFinding& finding : history.findings)
    html += Card(finding, sources);
  return html + Lanes(history, sources) + "</html>\n";
}

}  // namespace mgpu::tools
