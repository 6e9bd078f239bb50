/*
 * The page of --html, before and after the place for its JSON. web/embed.py makes them from web/.
 * Both are empty in a build without uPlot.
 */
#pragma once

extern const char html_page_head[], html_page_tail[];
