/* Student's t distribution, for intervals whose variance is itself estimated. */
#pragma once

/* Returns the t that is exceeded, in either direction, with this chance. `freedom` is 1 or more. */
double student_limit(double chance, unsigned freedom);
