// What only C++ has, after all that it shares with C.
#include "fields.c" // NOLINT(bugprone-suspicious-include)

#include <algorithm>
#include <stdexcept>
#include <string>
#include <string_view>

enum class Venue : uint8_t {
    Paris = 1,
    Tokyo = 200
};
EOSIN_ENUM(venue, Venue::Paris, Venue::Tokyo);

template <class T> void in_template(T value)
{
    eosin_trace(test, templated, value);
}

struct Book {
    static const int depth = 10; // has no definition, so no reference may bind to it
    std::string name = "a string too long to be stored inside the object";

    void show() const
    {
        eosin_trace(test, member, depth, name);
    }
};

static void throws_through_span()
{
    eosin_span(test, thrown, (text, std::string(40, 't')));
    throw std::runtime_error("unwinds");
}

int main()
{
    shared_part();
    std::string_view view = std::string_view("viewed text").substr(0, 6);
    Venue venue = Venue::Tokyo;
    eosin_trace(test, only_cpp, view, (temporary, std::string(30, 'y').c_str()), venue,
                (labelled, eosin_enum(venue, venue)), (pair, std::pair<int, int>(1, 2).second),
                (lambda, [&] { return view.size(); }()), (null, nullptr));
    in_template(1);
    in_template("one");
    [](auto captured) { eosin_trace(test, in_lambda, captured); }(2.5);
    constexpr int constant = 4;
    [] { eosin_trace(test, uncaptured, constant); }();
    Book().show();
    try {
        throws_through_span();
    } catch (const std::runtime_error &) {
        return 0;
    }
    return 1;
}
