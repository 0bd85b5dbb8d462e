/* VTK's XML formats: image data with raw appended cell arrays, and the files that join them. */
#include "run_files.h"

#include <lockstep/text.h>

#include <inttypes.h>
#include <math.h>

/* vtkDataSetAttributes::HIDDENCELL: ParaView draws nothing for such a cell. */
enum { HIDDEN_CELL = 32 };

static void begin_file(lk_text *xml, const char *type)
{
    lk_text_printf(xml,
                   "<?xml version=\"1.0\"?>\n<VTKFile type=\"%s\" version=\"1.0\" "
                   "byte_order=\"%s\" header_type=\"UInt64\">\n",
                   type, __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? "LittleEndian" : "BigEndian");
}

static lk_status end_file(lk_text *xml, const char *folder, const char *name, lk_error *err)
{
    lk_text_printf(xml, "</VTKFile>\n");
    lk_path path;
    lk_status status = xml->failed ? lk_fail(err, LK_ERR_MEMORY, "no memory to write %s", name)
                                   : lk_path_format(&path, err, "%s/%s", folder, name);
    if (status == LK_OK)
        status = lk_file_write(path.text, xml->data, xml->length, err);
    lk_text_free(xml);
    return status;
}

static size_t cell_count(const lk_grid *grid)
{
    return grid->cells[0] * grid->cells[1] * (grid->rank == 3 ? grid->cells[2] : 1);
}

static size_t components_of(const lk_grid *grid, const lk_array *field)
{
    return field->rank > grid->rank ? field->shape[grid->rank] : 1;
}

/* VTK's filters take only three components for a vector, so a plane one gets a zero. */
static size_t stored_components(const lk_grid *grid, const lk_array *field)
{
    const size_t components = components_of(grid, field);
    return components == 2 ? 3 : components;
}

static void describe_image(lk_text *xml, const lk_grid *grid, double time)
{
    char extent[96];
    snprintf(extent, sizeof extent, "0 %zu 0 %zu 0 %zu", grid->cells[0], grid->cells[1],
             grid->rank == 3 ? grid->cells[2] : 0);
    begin_file(xml, "ImageData");
    lk_text_printf(xml,
                   "<ImageData WholeExtent=\"%s\" Origin=\"%.17g %.17g %.17g\" "
                   "Spacing=\"%.17g %.17g %.17g\">\n"
                   "<FieldData><DataArray type=\"Float64\" Name=\"TimeValue\" NumberOfTuples=\"1\" "
                   "format=\"ascii\">%.17g</DataArray></FieldData>\n"
                   "<Piece Extent=\"%s\">\n<CellData>\n",
                   extent, grid->origin[0], grid->origin[1], grid->origin[2], grid->spacing,
                   grid->spacing, grid->spacing, time, extent);
    size_t offset = 0;
    for (size_t i = 0; i < grid->fields.count; i++) {
        const size_t components = stored_components(grid, &grid->fields.items[i]);
        lk_text_printf(xml, "<DataArray type=\"Float64\" Name=\"");
        lk_text_markup(xml, grid->fields.items[i].name);
        lk_text_printf(xml, "\" NumberOfComponents=\"%zu\" format=\"appended\" offset=\"%zu\"/>\n",
                       components, offset);
        offset += sizeof(uint64_t) + cell_count(grid) * components * sizeof(double);
    }
    lk_text_printf(xml,
                   "<DataArray type=\"UInt8\" Name=\"vtkGhostType\" format=\"appended\" "
                   "offset=\"%zu\"/>\n</CellData>\n</Piece>\n</ImageData>\n"
                   "<AppendedData encoding=\"raw\">\n_",
                   offset);
}

static void write_field(FILE *stream, const lk_grid *grid, const lk_array *field)
{
    const size_t cells = cell_count(grid), components = components_of(grid, field);
    const uint64_t bytes = cells * stored_components(grid, field) * sizeof(double);
    fwrite(&bytes, sizeof bytes, 1, stream);
    const double *values = field->data;
    if (components == stored_components(grid, field)) {
        fwrite(values, 1, bytes, stream);
        return;
    }
    for (size_t cell = 0; cell < cells; cell++) {
        const double vector[3] = {values[2 * cell], values[2 * cell + 1], 0};
        fwrite(vector, sizeof vector, 1, stream);
    }
}

static void write_hidden_cells(FILE *stream, const lk_grid *grid)
{
    const lk_array *first = &grid->fields.items[0];
    const uint64_t cells = cell_count(grid);
    const size_t stride = components_of(grid, first);
    fwrite(&cells, sizeof cells, 1, stream);
    for (size_t cell = 0; cell < cells; cell++)
        fputc(isnan(((const double *)first->data)[cell * stride]) ? HIDDEN_CELL : 0, stream);
}

static lk_status write_image(const lk_grid *grid, const char *path, double time, lk_error *err)
{
    if (!grid->fields.count)
        return lk_fail(err, LK_ERR_ARGUMENT, "there is no field to write to %s", path);
    lk_text xml = {0};
    describe_image(&xml, grid, time);
    lk_output output;
    lk_status status = xml.failed ? lk_fail(err, LK_ERR_MEMORY, "no memory to write %s", path)
                                  : lk_output_open(&output, path, err);
    if (status == LK_OK) {
        fwrite(xml.data, 1, xml.length, output.stream);
        for (size_t i = 0; i < grid->fields.count; i++)
            write_field(output.stream, grid, &grid->fields.items[i]);
        write_hidden_cells(output.stream, grid);
        fputs("\n</AppendedData>\n</VTKFile>\n", output.stream);
        status = lk_output_commit(&output, err);
    }
    lk_text_free(&xml);
    return status;
}

lk_status lk_scene_write_vtk(const lk_scene *scene, const char *folder, const char *stem,
                             double time, lk_error *err)
{
    lk_path path;
    if (scene->grid_count == 1) {
        LK_TRY(lk_path_format(&path, err, "%s/%s.vti", folder, stem));
        return write_image(&scene->grids[0], path.text, time, err);
    }
    for (size_t i = 0; i < scene->grid_count; i++) {
        LK_TRY(lk_path_format(&path, err, "%s/%s_%s.vti", folder, stem, scene->grids[i].name));
        LK_TRY(write_image(&scene->grids[i], path.text, time, err));
    }
    LK_TRY(lk_path_format(&path, err, "%s.vtm", stem));
    lk_text xml = {0};
    begin_file(&xml, "vtkMultiBlockDataSet");
    lk_text_printf(&xml, "<vtkMultiBlockDataSet>\n");
    for (size_t i = 0; i < scene->grid_count; i++) {
        lk_text_printf(&xml, "<DataSet index=\"%zu\" name=\"", i);
        lk_text_markup(&xml, scene->grids[i].name);
        lk_text_printf(&xml, "\" file=\"");
        lk_text_markup(&xml, stem);
        lk_text_printf(&xml, "_");
        lk_text_markup(&xml, scene->grids[i].name);
        lk_text_printf(&xml, ".vti\"/>\n");
    }
    lk_text_printf(&xml, "</vtkMultiBlockDataSet>\n");
    return end_file(&xml, folder, path.text, err);
}

lk_status lk_vtk_write_series(const char *folder, const lk_series *series, lk_error *err)
{
    lk_text xml = {0};
    begin_file(&xml, "Collection");
    lk_text_printf(&xml, "<Collection>\n");
    for (size_t i = 0; i < series->count; i++)
        lk_text_printf(&xml, "<DataSet timestep=\"%.17g\" file=\"" LK_SERIES_STEM ".%s\"/>\n",
                       (double)series->steps[i] * series->time_step, series->steps[i],
                       series->extension);
    lk_text_printf(&xml, "</Collection>\n");
    return end_file(&xml, folder, "fields.pvd", err);
}
