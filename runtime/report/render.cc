#include "runtime/report/render.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <string_view>
#include <vector>

#include "runtime/report/place.h"
#include "support/format.h"
#include "support/text.h"

namespace mgpu {
namespace {

constexpr size_t kLongestQuote = 160;
constexpr size_t kLongestAdvice = 100;

// Terminal escape sequences, all empty by default.
struct Palette {
  std::string_view severity, strong, quote, advice, reset;
};
constexpr Palette kErrorColours = {"\033[1;31m", "\033[1m", "\033[36m",
                                   "\033[32m", "\033[0m"};
constexpr Palette kWarningColours = {"\033[1;35m", "\033[1m", "\033[36m",
                                     "\033[32m", "\033[0m"};

std::string_view NameOf(Severity severity) {
  return severity == Severity::kError ? "error" : "warning";
}

Place SourceOf(const KernelLocation& location) {
  if (location.file.empty() || location.line == 0) return {};
  return {DisplayPath(location.file), location.line};
}

std::string Describe(const KernelLocation& location) {
  const Place source = SourceOf(location);
  if (source.line != 0) return Describe(source);
  if (location.site == 0 || location.unit == nullptr) return "";
  return Format("{} {}", location.unit->label, location.site);
}

std::string Describe(const GridIndex& at) {
  if (at.rank == 3) return Format("({}, {}, {})", at.x, at.y, at.z);
  return at.rank == 2 ? Format("({}, {})", at.x, at.y) : Format("{}", at.x);
}

// As far up the stack as `main`, or as the source is known. The frames of the
// system's libraries and headers are left out.
std::vector<Place> CallersOf(const Call& call) {
  std::vector<Place> places;
  const Place* inner = &PlaceOf(call.return_address);
  for (const void* const* caller = call.callers;
       caller != nullptr && *caller != nullptr && inner->function != "main";
       ++caller) {
    inner = &PlaceOf(*caller);
    if (inner->line == 0 || inner->binary_offset.starts_with("ld-linux")) break;
    if (inner->binary_offset.starts_with("libc.so") ||
        inner->file.find("/include/c++/") != std::string::npos)
      continue;
    places.push_back(*inner);
  }
  return places;
}

// Writes the lines below a finding's headline.
class Body {
 public:
  Body(const Finding& finding, const Palette& palette, bool quotes)
      : palette_(palette), quotes_(quotes) {
    const std::vector<std::string_view> summary = Lines(finding.summary);
    for (size_t i = 1; i < summary.size(); ++i) Add("  ", summary[i]);
    for (const Note& note : finding.notes) AddNote(note);
    for (const std::string_view line : Lines(finding.advice)) AddAdvice(line);
    if (finding.count > 1)
      Add("  ", Format("It occurred {} times.", finding.count));
  }

  const std::string& text() const { return text_; }

 private:
  void AddNote(const Note& note) {
    const Place& host = PlaceOf(note.call.return_address);
    const std::string on_host = Describe(host);
    const std::string in_kernel = Describe(note.in_kernel);
    const std::string& first = on_host.empty() ? in_kernel : on_host;
    Add("  ", TextOf(note) + (first.empty() ? "" : ", ") + first);
    AddQuote(host);
    for (const Place& caller : CallersOf(note.call)) {
      Add("    called from ", Describe(caller));
    }
    if (!on_host.empty() && !in_kernel.empty())
      Add("    in the kernel at ", in_kernel);
    AddQuote(SourceOf(note.in_kernel));
  }

  // A line that is too long for a terminal is broken after a sentence.
  void AddAdvice(std::string_view text) {
    while (text.size() > kLongestAdvice) {
      size_t stop = text.rfind(". ", kLongestAdvice);
      if (stop == std::string_view::npos) stop = text.find(". ");
      if (stop == std::string_view::npos) break;
      Add("  ", text.substr(0, stop + 1), palette_.advice);
      text.remove_prefix(stop + 2);
    }
    Add("  ", text, palette_.advice);
  }

  void AddQuote(const Place& place) {
    if (!quotes_ || place.line == 0) return;
    const std::string source = ReadSourceFile(place.file);
    const std::vector<std::string_view> lines = Lines(source);
    const std::string_view line =
        place.line <= lines.size() ? Trim(lines[place.line - 1]) : "";
    if (line.empty()) return;
    size_t shown = std::min(line.size(), kLongestQuote);
    while (shown < line.size() && (line[shown] & 0xC0) == 0x80) ++shown;
    Add(Format("{:>8} | ", place.line),
        Format("{}{}", line.substr(0, shown), shown < line.size() ? "..." : ""),
        palette_.quote);
  }

  void Add(std::string_view margin, std::string_view line,
           std::string_view colour = "") {
    text_ += Format("\n{}{}{}{}", margin, colour, Printable(line),
                    colour.empty() ? "" : palette_.reset);
  }

  const Palette& palette_;
  const bool quotes_;
  std::string text_;
};

Json JsonOf(const Place& place) {
  return {
      {"file", place.file}, {"line", place.line}, {"function", place.function}};
}

Json JsonOf(const Note& note) {
  Json json = {{"text", TextOf(note)}};
  if (note.call.number != 0) json["call"] = note.call.number;
  if (note.call.return_address != nullptr) {
    json["host"] = JsonOf(PlaceOf(note.call.return_address));
  }
  for (const Place& caller : CallersOf(note.call)) {
    json["callers"].push_back(JsonOf(caller));
  }
  const KernelLocation& location = note.in_kernel;
  if (const Place source = SourceOf(location);
      source.line != 0 || location.site != 0) {
    // Version 1 has `ptx_line` for every kernel.
    json["kernel"] = {
        {"file", source.file}, {"line", source.line}, {"ptx_line", 0}};
    if (location.unit != nullptr) {
      json["kernel"][location.unit->report_field] = location.site;
    }
  }
  return json;
}

}  // namespace

std::string TextOf(const Note& note) {
  const Actor& actor = note.actor;
  std::string text =
      Replace(note.text, "<thread>",
              Format("thread {} of block {}", Describe(actor.thread),
                     Describe(actor.block)));
  text = Replace(text, "<kernel>", "kernel " + QuotedSymbol(actor.kernel));
  return actor.stream ? text + " on " + DescribeStream(*actor.stream) : text;
}

std::string Headline(const Finding& finding) {
  std::string headline(KindName(finding.kind));
  if (!finding.subject.empty()) headline += " " + finding.subject;
  if (!finding.summary.empty()) {
    headline += Format(": {}", Lines(finding.summary).front());
  }
  if (const std::string place = DescribePlace(finding.origin.call);
      !place.empty()) {
    headline +=
        Format(" ({} at {})",
               finding.origin.registered ? "registered" : "allocated", place);
  }
  return Printable(headline);
}

std::string RenderText(const Finding& finding, bool colour) {
  const Palette palette = !colour ? Palette{}
                          : finding.severity == Severity::kError
                              ? kErrorColours
                              : kWarningColours;
  return Format("mgpu: {}{}:{} {}{}{}{}\n", palette.severity,
                NameOf(finding.severity), palette.reset, palette.strong,
                Headline(finding), palette.reset,
                Body(finding, palette, /*quotes=*/true).text());
}

Json JsonOf(const Finding& finding) {
  Json notes = Json::array();
  for (const Note& note : finding.notes) notes.push_back(JsonOf(note));
  return {{"version", kReportVersion},
          {"kind", KindName(finding.kind)},
          {"severity", NameOf(finding.severity)},
          {"message", Headline(finding) +
                          Body(finding, Palette{}, /*quotes=*/false).text()},
          {"notes", std::move(notes)},
          {"advice", finding.advice},
          {"kernels", finding.kernels},
          {"count", finding.count}};
}

std::string LineOf(const Json& json) {
  return json.dump(-1, ' ', /*ensure_ascii=*/false,
                   Json::error_handler_t::replace);
}

std::string RenderJson(const Finding& finding) {
  return LineOf(JsonOf(finding));
}

}  // namespace mgpu
