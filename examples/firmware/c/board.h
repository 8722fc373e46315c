/* The board support interface of the firmware. */

void board_print(const char *text);
